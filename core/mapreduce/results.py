"""A run's finished rows."""

from __future__ import annotations

import gc
from collections.abc import Iterator

from msgspec import Struct

from mapfold.core.errors import Error
from mapfold.core.mapreduce.error_context import at_key
from mapfold.core.mapreduce.task import RunPlan, RunStatistics
from mapfold.core.query.encoding import EncodedDocument, checked_id_key
from mapfold.core.store.spool import Spool
from mapfold.core.values.stored import check_size, decode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.core.workers.pool import Worker


class FinishedRows(Struct, frozen=True):
    """A run's rows in `batches` of stored text, a row to a line. They need no worker."""

    plan: RunPlan
    tally: RunStatistics
    batches: Spool[str]
    decoded: list[Document] | None  # The same rows, if the run was asked for them.
    worker: Worker
    watch: Watch

    def rows(self) -> Iterator[Document]:
        return (row for lines in self.batches for row in decoded_rows(lines))

    def texts(self) -> Iterator[str]:
        """Arrays of rows, as stored text."""
        return map(_array, self._reported())

    def entries(self) -> Iterator[list[EncodedDocument]]:
        return map(_entries, self._reported())

    def reduced_with(self, pairs: list[tuple[str, str]]) -> list[EncodedDocument]:
        """For `out: {reduce}`: the one row that each stored row and its new one become."""
        return _entries(self.worker.call("reduce_with_stored", pairs)) if pairs else []

    def _reported(self) -> Iterator[str]:
        done = 0
        for lines in self.batches:
            self.watch.progress("write", done, self.tally.keys)
            self.watch.check()
            yield lines
            done += lines.count("\n") + 1


def decoded_rows(lines: str) -> list[Document]:
    """Rows have no cycles, and looking for some as they are made would double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        rows: list[Document] = decode(_array(lines))
        return rows
    finally:
        if was_enabled:
            gc.enable()


def _array(lines: str) -> str:
    return "[" + lines.replace("\n", ",") + "]"


def _entries(lines: str) -> list[EncodedDocument]:
    entries = []
    for row, text in zip(decode(_array(lines)), lines.split("\n"), strict=True):
        try:
            entries.append(EncodedDocument(checked_id_key(row["_id"]), check_size(text)))
        except Error as error:
            raise at_key(Error(error.code, f"out: {error}", {"stage": "out"}), row["_id"]) from None
    return entries
