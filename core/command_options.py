"""Reading the fields of a command document, or of a document inside one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import filterfalse
from typing import Any

from bson import Code

from mapfold.core.errors import Error, ErrorCode, unsupported
from mapfold.core.javascript.notation import brief
from mapfold.core.values.types import INT64, MISSING, Document, is_number, is_true, whole

# Any command may have these. All but `$undo` come from drivers.
ROUTINE_FIELDS = frozenset(
    {
        *("$db", "$undo", "$readPreference", "$clusterTime", "lsid", "comment", "maxTimeMS"),
        *("readConcern", "writeConcern", "apiVersion", "apiStrict", "apiDeprecationErrors"),
    }
)

# What MongoDB has and mapfold has not. These are refused by name, rather than as unknown.
_REFUSED = {
    "collation": "collations",
    "startTransaction": "transactions",
    "autocommit": "transactions",
    "tailable": "tailable cursors",
    "awaitData": "tailable cursors",
    "capped": "capped collections",
    "size": "capped collections",
    "timeseries": "time series collections",
    "clusteredIndex": "clustered collections",
    "expireAfterSeconds": "documents that expire (expireAfterSeconds)",
    "min": "the option min",
    "max": "the option max",
    "returnKey": "the option returnKey",
    "showRecordId": "the option showRecordId",
}


class Options:
    """A document's fields, read by type.

    A field that is null counts as left out. Without a default, a field is required.
    """

    def __init__(self, owner: str, fields: Document, allowed: Iterable[str]) -> None:
        self.owner = owner
        self.fields = fields
        if extra := fields.keys() - allowed:
            self._refuse([name for name in fields if name in extra], set(allowed))

    @property
    def collection(self) -> str:
        """The name in a command's first field."""
        if type(name := self.fields[self.owner]) is not str:
            raise Error(ErrorCode.InvalidNamespace, f"{self.owner} needs a collection's name")
        return name

    def value(self, name: str, default: Any = MISSING) -> Any:
        value = self.fields.get(name)
        if value is None and default is MISSING:
            raise Error(ErrorCode.IDLFailedToParse, f"{self.owner} needs the field {name}")
        return default if value is None else value

    def document(self, name: str, default: Any = MISSING) -> Document:
        document: Document = self._typed(name, default, "a document", dict)
        return document

    def array(self, name: str, default: Any = MISSING) -> list[Any]:
        items: list[Any] = self._typed(name, default, "an array", list)
        return items

    def documents(self, name: str, default: Any = MISSING) -> list[Document]:
        items = self.array(name, default)
        if not all(type(item) is dict for item in items):
            raise self._mismatch(name, "an array of documents")
        return items

    def batch(self, name: str) -> Sequence[Mapping[str, Any]]:
        """A write's documents or statements, which may still be as the caller gave them."""
        items = self.value(name)
        if not isinstance(items, list | tuple) or not all(
            issubclass(kind, Mapping) for kind in set(map(type, items))
        ):
            message = f"{self.owner}: {name} must be an array of documents"
            raise Error(ErrorCode.TypeMismatch, message)
        if not items:
            raise Error(ErrorCode.InvalidLength, f"{self.owner} needs at least one document")
        return items

    def text(self, name: str, default: Any = MISSING) -> str:
        return str(self._typed(name, default, "text", str))

    def code(self, name: str) -> str:
        source = self._typed(name, MISSING, "a function", str, Code)
        if getattr(source, "scope", None):
            raise unsupported(f"code with a scope of its own as {name}; use the scope option")
        return str(source)

    def flag(self, name: str, default: bool = False) -> bool:
        value = self.value(name, default)
        if type(value) is not bool and not is_number(value):
            raise self._mismatch(name, "true or false")
        return is_true(value)

    def count(self, name: str, default: Any = MISSING) -> int:
        value = self.value(name, default)
        if not is_number(value):
            raise self._mismatch(name, "a number")
        number = whole(value)
        if number is None or number < 0 or number not in INT64:
            message = (
                f"{self.owner}: {name} must be a whole number of 0 or more, not {brief(value)}"
            )
            raise Error(ErrorCode.BadValue, message)
        return min(number, 2**53)

    def _refuse(self, names: list[str], allowed: set[str]) -> None:
        for name in filter(_REFUSED.__contains__, names):
            value = self.fields[name]
            is_off = value is False or value in (None, {}, {"locale": "simple"})
            if name == "autocommit" or not is_off:
                raise unsupported(_REFUSED[name])
        for name in filterfalse(_REFUSED.__contains__, names):
            known = ", ".join(sorted(allowed - ROUTINE_FIELDS - {self.owner, "hidden"})) or "none"
            message = f"{self.owner} has no option named {name}; it takes {known}"
            raise Error(ErrorCode.IDLUnknownField, message)

    def _typed(self, name: str, default: Any, wanted: str, *types: type) -> Any:
        value = self.value(name, default)
        if type(value) not in types:
            raise self._mismatch(name, wanted)
        return value

    def _mismatch(self, name: str, wanted: str) -> Error:
        message = f"{self.owner}: {name} must be {wanted}, not {brief(self.fields[name])}"
        return Error(ErrorCode.TypeMismatch, message)
