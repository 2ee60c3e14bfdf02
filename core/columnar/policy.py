"""When columns are worth their start-up cost."""

from __future__ import annotations

import os

from mapfold.core.store.collection import Collection

SWITCH = "MAPFOLD_COLUMNS"  # For tests and benchmarks: "always" or "never".

_MANY_DOCUMENTS = 10_000
_MANY_BYTES = 16 * 2**20


def is_forced() -> bool:
    return os.environ.get(SWITCH) == "always"


def suits_columns(collection: Collection) -> bool:
    """Whether a pass over all of it should use columns. A file of format 1 has nowhere for them."""
    if not collection.has_checksums or os.environ.get(SWITCH) == "never":
        return False
    if is_forced() or collection.count >= _MANY_DOCUMENTS:
        return True
    sql = f"SELECT length(CAST(body AS BLOB)) FROM {collection.table} LIMIT 3"
    sizes = [size or 0 for (size,) in collection.file.execute(sql).fetchall()]
    return max(sizes, default=0) * collection.count >= _MANY_BYTES
