"""What an update operator is: a function from a field's old value to its new one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import brief
from mapfold.core.query.context import Context
from mapfold.core.query.filters import Filter
from mapfold.core.values.paths import Path
from mapfold.core.values.types import MAX_DOCUMENT_BYTES, Document, type_name


@dataclass(slots=True)
class UpdateTarget:
    """The document that is being changed. A new one has no `query` that it passed."""

    document: Document
    query: Filter | None
    # MongoDB counts some writes as changes even where they leave the document as it was.
    counts_as_changed: bool = False
    growth: int = 0
    # What `$` stands for, after each path that it follows.
    positions: dict[Path, int | None] = field(default_factory=dict)

    @property
    def is_new(self) -> bool:
        return self.query is None

    def check_name(self, name: str) -> None:
        """At the top of a stored document, a new name like an operator's is surely a mistake."""
        if name.startswith("$") and not self.is_new and name not in self.document:
            message = f"an update cannot add a field named {name}; operators go first and alone"
            raise Error(ErrorCode.DollarPrefixedFieldName, message)

    def grow(self, least_bytes: int) -> None:
        """Refuse a document that is sure to be too large, before it fills the memory."""
        self.growth += least_bytes
        if self.growth > MAX_DOCUMENT_BYTES:
            message = "a document may take 16 MB, and this update would make it larger"
            raise Error(ErrorCode.BSONObjectTooLarge, message)


@dataclass(slots=True)  # A frozen one takes thrice as long to make.
class Location:
    """Where in the target a value is, or would be."""

    target: UpdateTarget
    path: Path = ()
    is_in_array: bool = False
    obstacle: str = ""  # Why nothing can be here, if an outer value cannot hold it.

    def __str__(self) -> str:
        return ".".join(self.path)

    def inside(self, name: str, *, is_array: bool = False, obstacle: str = "") -> Location:
        is_in_array = self.is_in_array or is_array
        return Location(self.target, (*self.path, name), is_in_array, self.obstacle or obstacle)

    def check_reachable(self) -> None:
        if self.obstacle:
            raise self.error(ErrorCode.PathNotViable, f"cannot reach {self}: {self.obstacle}")

    def mismatch(self, code: int, operator: str, wanted: str, value: Any) -> Error:
        return self.error(code, f"{operator} needs {wanted}, but {self} is {described(value)}")

    def error(self, code: int, message: str) -> Error:
        if "_id" in (document := self.target.document):
            message += f" (in the document with _id {brief(document['_id'])})"
        return Error(code, message)


# `MISSING` stands for an absent field, either way. An edit never alters the value it is given.
Edit = Callable[[Any, Location], Any]
Operator = Callable[[Any, Context], Edit]


def changed_id() -> Error:
    return Error(ErrorCode.ImmutableField, "an update cannot change or remove a document's _id")


def described(value: Any) -> str:
    return "null" if value is None else f"the {type_name(value)} {brief(value)}"
