"""An `aggregate` or a `find` command, in the parts that drivers take."""

from __future__ import annotations

import json
import re
from collections.abc import Container
from typing import Any, Self

from msgspec import Struct

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.translate.languages.layout import Notation
from mapfold.core.values.types import Document, whole

# Those that the Java and .NET drivers have a setter for.
TYPED_OPTIONS = (
    *("projection", "sort", "skip", "limit", "hint", "let", "comment", "batchSize"),
    *("allowDiskUse", "maxTimeMS", "bypassDocumentValidation"),
)
_COUNTS = ("skip", "limit", "batchSize", "maxTimeMS")


class DriverCall(Struct, frozen=True):
    """`subject` is the pipeline or the filter. An empty `database` is the program's own `db`."""

    verb: str
    database: str
    collection: str
    subject: Any
    options: Document

    @classmethod
    def of(cls, command: Document) -> Self:
        (verb, name), *rest = command.items()
        options = {option: value for option, value in rest if value is not None}
        options |= options.pop("cursor", {})
        options |= {each: whole(options[each]) for each in _COUNTS if each in options}
        options = {n: value for n, value in options.items() if n not in _COUNTS or value}
        subject = options.pop("filter", {}) if verb == "find" else options.pop("pipeline", [])
        database = options.pop("$db", "")
        return cls(verb, database, name if type(name) is str else "", subject, options)

    def written_subject(self, notation: Notation) -> str:
        return (notation.text if self.verb == "find" else notation.stages)(self.subject)

    def written_arguments(self, notation: Notation) -> str:
        """For a driver that takes the options as one document."""
        return self.written_subject(notation) + f", {notation.text(self.options)}" * bool(
            self.options
        )

    def require_known(self, names: Container[str], language: str) -> None:
        for name in self.options:
            if name not in names:
                message = f"the option {name} cannot be copied as {language}; take it out first"
                raise Error(ErrorCode.CommandNotSupported, message)


def quoted(text: str) -> str:
    """A string literal for JavaScript, Python, Java or C#. The last ends a line at these three."""
    literal = json.dumps(text, ensure_ascii=False)
    return re.sub("[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", literal)


def is_index(name: str) -> bool:
    """JavaScript and PHP take such a name for a position, and may move or drop it."""
    return re.fullmatch(r"0|[1-9][0-9]*", name) is not None
