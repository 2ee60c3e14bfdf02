"""Text copied from mongo, mongosh or Robo 3T: where a document ends, and what it holds."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from tree_sitter import Node

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.literal import READERS, Read, object_value, parse_literal
from mapfold.core.javascript.syntax import line_of, text_of
from mapfold.core.javascript.tokens import COMMENT, REGEX, STRING, TEMPLATE
from mapfold.core.transfer.json_values import JsonValues

# What a shell prints between documents. A prompt that is followed by a document is no prompt.
SHELL_NOISE = re.compile(
    r"""(?://.*\n){0,1000}//.* | /\*(?s:.*?)\*/ | ```\w*
    | (?P<more>Type\ "it"\ for\ more)
    | (?P<prompt>(?:(?:[\w.:-]+\ ){0,3}\[[\w:\ ]+\]\ )?[\w.:-]{0,80}>(?:\ (?![{\[]).*|$)
        (?:\n\.\.\..*)*)
    | (?:switched\ to|already\ on)\ db\ .* | Fetched\ \d+\ record.*
    | (?:bye|no\ cursor)$""",
    re.VERBOSE | re.MULTILINE,
)

# The last choice matches only where a text or a comment is left open.
_PIECE = re.compile(
    rf"""[{{}}] | {STRING} | {TEMPLATE} | {COMMENT} | {REGEX}
    | (?P<open>["'].*+\Z|`|/\*|/.*+\Z)""",
    re.VERBOSE,
)
_STRUCTURE = re.compile(rf"[\[\](),] | {_PIECE.pattern}", re.VERBOSE)
_BARE_DATE = re.compile(  # Node prints a date without quotes.
    rf"(?P<date>\b\d{{4}}-\d\d-\d\dT[\d:.]+Z) | {_PIECE.pattern}", re.VERBOSE
)
_ELISION = re.compile(r"\[(?:Object|Array)\]|\.\.\. \d+ more \w+")


def starts_with_document(text: str) -> bool:
    text = text.lstrip()
    while noise := SHELL_NOISE.match(text):
        text = text[noise.end() :].lstrip()
    return text.startswith(("{", "["))


def value_end(text: str, start: int) -> int | None:
    """Where the value at `start` ends, if it does within `text`."""
    depth = 0
    for piece in (_PIECE if text.startswith("{", start) else _STRUCTURE).finditer(text, start):
        if piece["open"]:
            break
        if not depth and piece[0] in ",}]":
            return piece.start()
        depth += (piece[0] in "{[(") - (piece[0] in "}])")
        if not depth and piece[0] in "}]":
            return piece.end()
    return None


def has_more_values(text: str, most: int) -> bool:
    """Each comma outside texts and comments stands for a value."""
    return text.count(",") > most and _PIECE.sub("", text).count(",") > most


class ShellValues:
    """A reader of shell literals that, like the JSON reader, notes each value that it changes."""

    def __init__(self, values: JsonValues) -> None:
        self._values = values
        self._readers: dict[str, Callable[[Node, Read], Any]] = READERS | {
            "object": partial(object_value, convert=values.wrapped),
            "string": _string,
            "undefined": lambda node, read: values.wrapped({"$undefined": True}),
            **dict.fromkeys(("number", "unary_expression"), self._number),
            **dict.fromkeys(("call_expression", "new_expression"), self._call),
        }

    def document(self, text: str) -> Any:
        text = _BARE_DATE.sub(lambda p: f'ISODate("{p[0]}")' if p["date"] else p[0], text)
        try:
            return parse_literal(text, self._readers)
        except Error:
            bare = _PIECE.sub(lambda piece: "\n" * piece[0].count("\n"), text)
            if not (gap := _ELISION.search(bare)):
                raise
        reason = f"the shell left values out, at {gap[0]}; print them with EJSON.stringify"
        raise Error(ErrorCode.FailedToParse, reason, {"line": bare.count("\n", 0, gap.start()) + 1})

    def _number(self, node: Node, read: Read) -> Any:
        digits = re.sub(r"^\+|[\s_]", "", text_of(node))
        if re.fullmatch(r"-?[1-9]\d*", digits):
            return self._values.integer(digits)
        if re.fullmatch(r"-?(\d*\.\d*|\d+(?=e))(e[-+]?\d+)?", digits, re.IGNORECASE):
            return self._values.double(digits)
        return -0.0 if digits == "-0" else READERS[node.type](node, read)

    def _call(self, node: Node, read: Read) -> Any:
        value = READERS[node.type](node, read)
        call = re.match(r"""(?:new )?(\w+)\(\s*(?:["']([^"']*))?""", text_of(node))
        name, first = call.groups() if call else (None, None)
        if name in ("ISODate", "Date") and first:
            return self._values.wrapped({"$date": first})
        if name == "BSONSymbol":
            return self._values.wrapped({"$symbol": value})
        return self._values.wrapped({"$dbPointer": value}) if name == "DBPointer" else value


def _string(node: Node, read: Read) -> Any:
    """JavaScript would drop the backslash of `C:\\data`."""
    for part in node.named_children:
        if part.type == "escape_sequence" and text_of(part)[1] not in "bfnrtvxu0\\/'\"`\n":
            reason = "a backslash in a text must be doubled"
            raise Error(ErrorCode.FailedToParse, reason, {"line": line_of(part)})
    return READERS["string"](node, read)
