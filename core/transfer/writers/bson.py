"""BSON documents one after another, as mongodump writes a collection."""

from __future__ import annotations

import struct

import bson

from mapfold.core.transfer.writers.batch import RowBatch
from mapfold.core.transfer.writers.shaping import ExportProjection

_WRAPPING = len(bson.encode({"": []})) - 2
_SIZE = struct.Struct("<i")


def encode_bson(batch: RowBatch, shape: ExportProjection) -> bytes:
    # One call for an array is quicker. And at the top level, it would move _id to the front.
    array, end, documents = bson.encode({"": batch.documents()}), _WRAPPING, []
    for _ in range(batch.count):
        start = array.index(0, end) + 1  # Past the element's type and name.
        end = start + _SIZE.unpack_from(array, start)[0]
        documents.append(array[start:end])
    return b"".join(documents)
