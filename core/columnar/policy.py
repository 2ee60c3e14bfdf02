"""When columns are worth their start-up cost."""

from __future__ import annotations

import os

from mapfold.core.store.collection import Collection

SWITCH = "MAPFOLD_COLUMNS"  # For tests and benchmarks: "always" or "never".

_MANY_DOCUMENTS = 10_000
_MANY_BYTES = 8 * 2**20
_LARGE_DOCUMENT_BYTES = 2048


def is_forced() -> bool:
    return os.environ.get(SWITCH) == "always"


def suits_columns(collection: Collection) -> bool:
    """Whether a pass over all of it should use columns. A file of format 1 has nowhere for them."""
    if not collection.has_checksums or os.environ.get(SWITCH) == "never":
        return False
    if is_forced() or collection.count >= _MANY_DOCUMENTS:
        return True
    return _document_bytes(collection) * collection.count >= _MANY_BYTES


def has_large_documents(collection: Collection) -> bool:
    """Whether a few fields come quicker from typed columns than out of each document."""
    return is_forced() or _document_bytes(collection) >= _LARGE_DOCUMENT_BYTES


def _document_bytes(collection: Collection) -> int:
    """An estimate, from the documents at both ends."""
    size = f"SELECT length(CAST(body AS BLOB)) FROM {collection.table} ORDER BY number"
    sql = f"SELECT ({size} LIMIT 1), ({size} DESC LIMIT 1)"
    return max(each or 0 for each in collection.file.execute(sql).fetchall()[0])
