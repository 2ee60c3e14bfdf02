"""Which indexes are in natural order, as those on serial numbers and timestamps tend to be.

A range of such an index needs no sorting, so a limit ends the reading early. An index starts out
as ordered, and stops being so with the first entry that does not belong at its end.
"""

from __future__ import annotations

from collections.abc import Sequence
from operator import le

from mapfold.core.store.file import WorkspaceFile


def is_ordered(file: WorkspaceFile, table: str) -> bool:
    """`table` is that of an index's entries or, for `_id`, of the documents."""
    sql = "SELECT 1 FROM ordered_index WHERE entries = ?"
    return file.version > 1 and bool(file.execute(sql, (table,)).fetchall())


def is_broken_by(
    file: WorkspaceFile, table: str, keys: Sequence[bytes], numbers: Sequence[int]
) -> bool:
    """Whether adding these entries would end the order. Ask before adding them."""
    if not is_ordered(file, table):
        return False
    if not (all(map(le, keys, keys[1:])) and all(map(le, numbers, numbers[1:]))):
        return True
    last = f"SELECT key, number FROM {table} ORDER BY key DESC, number DESC LIMIT 1"
    sql = f"SELECT 1 FROM ({last}) WHERE key > ? OR number > ?"
    return bool(file.execute(sql, (keys[0], numbers[0])).fetchall())


def mark(file: WorkspaceFile, table: str) -> None:
    file.execute("INSERT OR IGNORE INTO ordered_index (entries) VALUES (?)", (table,))


def unmark(file: WorkspaceFile, table: str) -> None:
    file.execute("DELETE FROM ordered_index WHERE entries = ?", (table,))
