"""BSON documents one after another, as mongodump writes a collection."""

from __future__ import annotations

import bson

from mapfold.core.transfer.writers.batch import RowBatch
from mapfold.core.transfer.writers.shaping import ExportProjection

_WRAPPING = len(bson.encode({"": None})) - 1


def encode_bson(batch: RowBatch, shape: ExportProjection) -> bytes:
    # At the top level, bson.encode would move _id to the front.
    return b"".join(bson.encode({"": document})[_WRAPPING:-1] for document in batch.documents())
