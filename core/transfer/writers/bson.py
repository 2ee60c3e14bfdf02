"""BSON documents one after another, as mongodump writes a collection."""

from __future__ import annotations

from collections.abc import Iterable
from typing import IO

import bson

from mapfold.core.transfer.writers.caveats import ExportNotes
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_WRAPPING = len(bson.encode({"": None})) - 1


def write_bson(documents: Iterable[Document], stream: IO[bytes], watch: Watch) -> ExportNotes:
    # At the top level, bson.encode would move _id to the front.
    stream.writelines(bson.encode({"": document})[_WRAPPING:-1] for document in documents)
    return ExportNotes()
