"""A query as a collection's tab holds it, and as a script."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

from tree_sitter import Node

from mapfold.core.errors import Error
from mapfold.core.javascript.literal import parse_document
from mapfold.core.javascript.nodes import method_of
from mapfold.core.javascript.notation import shell_text
from mapfold.core.javascript.script.outline import Outline, written_value
from mapfold.core.javascript.script.query_calls import chain_of
from mapfold.core.javascript.script.writing import (
    collection_path,
    database_path,
    document_code,
    named_database,
)
from mapfold.core.javascript.syntax import ancestors, child, code_of, descendants, parts
from mapfold.core.namespace import DEFAULT_DATABASE, Namespace
from mapfold.core.values.types import Document, whole

MOST_ROWS = 2**31 - 1  # To skip, or as a limit.


@dataclass(frozen=True)
class TypedQuery:
    """`filter` is the text of a query box. No `fields` means all, and a limit of 0 none."""

    filter: str = ""
    fields: tuple[str, ...] = ()
    sort: tuple[tuple[str, int], ...] = ()
    skip: int = 0
    limit: int = 0

    @classmethod
    def from_json(cls, parts: dict[str, Any]) -> Self:
        sort = tuple((path, direction) for path, direction in parts.get("sort", ()))
        return cls(**{**parts, "fields": tuple(parts.get("fields", ())), "sort": sort})

    @property
    def projection(self) -> Document:
        # MongoDB refuses a field together with one inside it.
        insides = tuple(f"{path}." for path in self.fields)
        return {path: 1 for path in self.fields if not path.startswith(insides)}

    @property
    def caption(self) -> str:
        """One line, in words."""
        keys = [path + " descending" * (direction < 0) for path, direction in self.sort]
        phrases = [
            " ".join(self.filter.split()) or "All documents",
            self.fields and f"show {', '.join(self.fields)}",
            keys and f"sort by {', '.join(keys)}",
            self.skip and f"skip {self.skip:,}",
            self.limit and f"limit {self.limit:,}",
        ]
        return "  ·  ".join(str(phrase) for phrase in phrases if phrase)

    def script(self, source: Namespace) -> str:
        collection = collection_path(database_path(named_database(source)), source.collection)
        arguments = [document_code(self.filter), *[shell_text(self.projection)] * bool(self.fields)]
        calls = {"sort": dict(self.sort), "skip": self.skip, "limit": self.limit}
        chain = "".join(f".{name}({shell_text(value)})" for name, value in calls.items() if value)
        return f"{collection}.find({', '.join(arguments)}){chain};\n"


@lru_cache(maxsize=256)
def plain_query(text: str, connection: str, database: str) -> tuple[Namespace, TypedQuery] | None:
    """The collection and the query, if the script says nothing that a `TypedQuery` cannot."""
    outline = Outline(text)
    if outline.is_broken or not (call := outline.query_call) or method_of(call.node) != "find":
        return None
    chain = chain_of(call.node)
    if text.strip().removesuffix(";") != code_of(chain[-1]):
        return None
    name = outline.collection(call).value
    home = outline.database(call, database or ("" if connection else DEFAULT_DATABASE))
    query = _typed_query(chain)
    if not (query and home and type(name) is str):
        return None
    return Namespace(home, name, connection), query


def _typed_query(chain: list[Node]) -> TypedQuery | None:
    found, *later = (parts(child(call, "arguments")) for call in chain)
    if len(found) > 2 or any(len(arguments) != 1 for arguments in later):
        return None
    comments = (each for each in descendants(chain[-1]) if each.type == "comment")
    if any(not found or found[0] not in ancestors(each) for each in comments):
        return None
    given = {
        method_of(call): written_value(node).value
        for call, [node] in zip(chain[1:], later, strict=True)
    }
    projection = written_value(found[1]).value if found[1:] else {}
    sort = given.pop("sort", {})
    skip, limit = whole(given.pop("skip", 0)), whole(given.pop("limit", 0))
    filter = _filter(code_of(found[0])) if found else ""
    if given or filter is None or skip is None or limit is None:
        return None
    if not (_holds(projection, {1}) and _holds(sort, {1, -1})):
        return None
    keys = tuple((path, int(direction)) for path, direction in sort.items())
    is_in_range = min(skip, limit) >= 0 and max(skip, limit) <= MOST_ROWS
    return TypedQuery(filter, tuple(projection), keys, skip, limit) if is_in_range else None


def _filter(code: str) -> str | None:
    """The code, if it means in a query box what it means in the shell."""
    try:
        parse_document(code)
    except Error:
        return None
    return ("" if code == "{}" else code) if document_code(code) == code else None


def _holds(document: Any, numbers: set[int]) -> bool:
    return type(document) is dict and all(whole(each) in numbers for each in document.values())
