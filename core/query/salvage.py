"""Taking damaged documents out of a collection. Do it within `WorkspaceFile.writing`."""

from __future__ import annotations

from collections.abc import Sequence

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.namespace import Namespace
from mapfold.core.query.encoding import EncodedDocument
from mapfold.core.query.writer import Writer
from mapfold.core.store import catalog, journal
from mapfold.core.store.checksums import IS_INTACT
from mapfold.core.store.collection import LOST_AND_FOUND, Collection
from mapfold.core.store.editor import RowEditor
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import Document

_MOST_CHARACTERS = 2 * 2**20  # Escaped, they still fit in a document.


def quarantine(collection: Collection, numbers: Sequence[int]) -> None:
    """Move these damaged documents to their database's lost and found, as text."""
    if journal.is_recording():
        raise Error(ErrorCode.IllegalOperation, "removing a damaged document cannot be undone")
    file = collection.file
    home = catalog.find_or_create(file, Namespace(collection.database, LOST_AND_FOUND))
    found = Writer(home, None)
    for number in numbers:
        if (remains := collection.raw_body(number)) is not None:
            RowEditor(collection).delete({number: ""})
            found.insert([EncodedDocument.of(each) for each in _pieces(collection, remains)])
    # A damaged document does not tell which keys it had.
    listed = f"[{','.join(map(str, numbers))}]"
    for index in collection.indexes():
        sql = f"DELETE FROM {index.table} WHERE number IN (SELECT value FROM json_each(?))"
        file.execute(sql, (listed,))


def quarantine_if_damaged(collection: Collection, query: Document) -> bool:
    """A query for one `_id` finds its document without reading it."""
    if list(query) != ["_id"]:
        return False
    sql = f"SELECT number FROM {collection.table} WHERE key = ? AND ({IS_INTACT}) IS NOT TRUE"
    numbers = [number for (number,) in collection.file.execute(sql, (sort_key(query["_id"]),))]
    if numbers:
        quarantine(collection, numbers)
    return bool(numbers)


def _pieces(collection: Collection, remains: bytes) -> list[Document]:
    text = remains.decode(errors="replace")
    return [
        {"collection": collection.name, "text": text[start : start + _MOST_CHARACTERS]}
        for start in range(0, len(text) or 1, _MOST_CHARACTERS)
    ]
