"""Batches of rows into a format's pieces: in this process while they are few, then in workers."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from itertools import chain
from typing import Any

from msgspec import Struct

from mapfold.core.transfer.parallel import in_workers
from mapfold.core.transfer.writers.batch import RowBatch
from mapfold.core.transfer.writers.shaping import ExportProjection
from mapfold.core.values.depth import refusing_depth
from mapfold.core.watch import Watch
from mapfold.core.workers.pool import are_warm, cores, warm_up

# So much stored text is encoded here before workers are started, and then while they start.
WARM_UP_AFTER = 2 * 2**20
WORKERS_AFTER = 12 * 2**20


class Encoded(Struct, frozen=True):
    """A format's piece, with the number of documents that went in and of rows that came out."""

    piece: Any
    documents: int
    rows: int


class Encoder(Struct, frozen=True):
    encode_rows: Callable[[RowBatch, ExportProjection], Any]
    shape: ExportProjection

    @refusing_depth()
    def encode(self, batch: RowBatch) -> Encoded:
        rows = batch
        if self.shape.changes_documents:
            shaped = list(self.shape.apply(batch.documents()))
            rows = RowBatch(shaped, len(shaped), batch.before)
        return Encoded(self.encode_rows(rows, self.shape), batch.count, rows.count)


def encoded(
    batches: Iterator[RowBatch], encoder: Encoder, watch: Watch
) -> Generator[Encoded, None, None]:
    """In order. Only text goes to workers: sending documents costs as much as encoding them."""
    size, most = 0, min(WARM_UP_AFTER, WORKERS_AFTER) if are_warm() else WORKERS_AFTER
    for batch in batches:
        if size > most:
            yield from in_workers(encoder.encode, chain([batch], batches), watch)
            return
        if isinstance(batch.rows, str) and cores() > 1:
            size += len(batch.rows)
            if size > WARM_UP_AFTER:
                warm_up(module="mapfold.core.transfer.exporting")
        yield encoder.encode(batch)
