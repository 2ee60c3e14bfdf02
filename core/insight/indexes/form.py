"""A new index as a form describes it, and its specification for `createIndexes`."""

from __future__ import annotations

from msgspec import Struct

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.literal import parse_document
from mapfold.core.values.types import Document

WILDCARD = "wildcard"
LONGEST_EXPIRY = 2**31 - 1


class IndexForm(Struct, frozen=True):
    """Each of `keys` is a path with 1, -1, `WILDCARD` or an index type such as "text".

    `partial` and `options` are documents in the shell's syntax. A `locale` asks for a collation.
    """

    keys: tuple[tuple[str, int | str], ...] = (("", 1),)
    name: str = ""
    is_unique: bool = False
    is_sparse: bool = False
    is_hidden: bool = False
    partial: str = ""
    expiry_seconds: int | None = None
    locale: str = ""
    strength: int = 3
    options: str = ""

    @property
    def is_complete(self) -> bool:
        """A wildcard without a path covers every field."""
        return all(path or kind == WILDCARD for path, kind in self.keys)

    def specification(self) -> Document:
        """Raises `Error` for what no index can be."""
        key = dict(_key_part(*each) for each in self.keys)
        partial = _document("The condition", self.partial)
        self._check(key, is_partial=bool(partial))
        chosen = {
            "unique": self.is_unique,
            "sparse": self.is_sparse,
            "hidden": self.is_hidden,
            "partialFilterExpression": partial,
            "collation": self.locale and {"locale": self.locale, "strength": self.strength},
        }
        index: Document = {"key": key, "name": self.name or default_name(key)}
        index |= {name: value for name, value in chosen.items() if value}
        if self.expiry_seconds is not None:
            index["expireAfterSeconds"] = self.expiry_seconds
        options = _document("Other options", self.options)
        if repeated := [name for name in options if name in index]:
            raise Error(ErrorCode.BadValue, f"Other options: the form sets {repeated[0]} already.")
        return index | options

    def _check(self, key: Document, *, is_partial: bool) -> None:
        kinds = {kind for _, kind in self.keys}
        expires = self.expiry_seconds is not None
        faults = {
            "Each field can be used once.": len(key) < len(self.keys),
            "An index can be sparse or have a condition, but not both.": (
                self.is_sparse and is_partial
            ),
            "A hashed or wildcard index cannot be unique.": (
                self.is_unique and bool(kinds & {"hashed", WILDCARD})
            ),
            "Documents expire by one field, ascending or descending, that is not _id.": (
                expires and (len(key) > 1 or "_id" in key or not kinds <= {1, -1})
            ),
            "Documents cannot be kept for more than 68 years.": (
                (self.expiry_seconds or 0) > LONGEST_EXPIRY
            ),
        }
        if fault := next((text for text, applies in faults.items() if applies), None):
            raise Error(ErrorCode.CannotCreateIndex, fault)


def default_name(key: Document) -> str:
    return "_".join(f"{path}_{kind}" for path, kind in key.items())


def _key_part(path: str, kind: int | str) -> tuple[str, int | str]:
    if kind != WILDCARD:
        return path, kind
    return (path if path.endswith("$**") else f"{path}.$**".removeprefix(".")), 1


def _document(caption: str, text: str) -> Document:
    try:
        return parse_document(text)
    except Error as error:
        raise Error(error.code, f"{caption}: {error}") from None
