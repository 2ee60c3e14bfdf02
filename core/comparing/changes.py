"""The rows that differ between two streams in key order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple

from mapfold.core.values.equivalence import Path, differing_paths
from mapfold.core.values.order import sort_key
from mapfold.core.values.paths import at
from mapfold.core.values.types import MISSING, Document

Kind = Literal["changed", "added", "removed"]
KINDS: tuple[Kind, ...] = ("changed", "added", "removed")

_END: tuple[bytes, Document] = (b"\xff", {})  # After every key.


class Difference(NamedTuple):
    """A value that differs, under its dotted name. A side that lacks it has `MISSING`."""

    field: str
    before: Any
    after: Any


class RowChange(NamedTuple):
    """One key's rows, which differ at `paths`. A side that lacks the key has None."""

    before: Document | None
    after: Document | None
    paths: tuple[Path, ...] = ()

    @property
    def kind(self) -> Kind:
        return "added" if self.before is None else "removed" if self.after is None else "changed"

    @property
    def row(self) -> Document:
        """The newer of the two."""
        return self.after or self.before or {}

    def differences(self) -> Iterator[Difference]:
        """Those of an added or a removed row are all its fields but the key."""
        for path in self.paths or [(name,) for name in self.row if name != "_id"]:
            names = tuple(map(str, path))
            sides = (at(row, names) for row in (self.before, self.after))
            yield Difference(".".join(names), *sides)


@dataclass(frozen=True)
class ChangeCounts:
    """How many keys are of each kind."""

    changed: int = 0
    added: int = 0
    removed: int = 0
    unchanged: int = 0

    @property
    def differing(self) -> int:
        return self.changed + self.added + self.removed

    @property
    def wording(self) -> str:
        counts = asdict(self)
        parts = [f"{counts[kind]:,} {kind}" for kind in KINDS if counts[kind]]
        return ", ".join(parts) or "No row changed"


class OutOfOrderError(Exception):
    """A stream's keys fell. `side` is 0 for the rows before, and 1 for those after."""

    def __init__(self, side: int) -> None:
        self.side = side


def merge_by_key(
    before: Iterable[Document], after: Iterable[Document]
) -> Iterator[RowChange | None]:
    """A change for each key, or None where its rows agree. Rows that share a key pair in order."""
    olds, news = _keyed(before, 0), _keyed(after, 1)
    (old_key, old), (new_key, new) = next(olds, _END), next(news, _END)
    while old_key != _END[0] or new_key != _END[0]:
        if old_key < new_key:
            yield RowChange(old, None)
            old_key, old = next(olds, _END)
        elif new_key < old_key:
            yield RowChange(None, new)
            new_key, new = next(news, _END)
        else:
            paths = tuple(differing_paths(old, new))
            yield RowChange(old, new, paths) if paths else None
            (old_key, old), (new_key, new) = next(olds, _END), next(news, _END)


def _keyed(rows: Iterable[Document], side: int) -> Iterator[tuple[bytes, Document]]:
    last = b""
    for row in rows:
        key = sort_key(row.get("_id", MISSING))
        if key < last:
            raise OutOfOrderError(side)
        yield (last := key), row
