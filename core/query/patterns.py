"""MongoDB's regular expressions, which are PCRE's, on the `regex` library."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from contextlib import contextmanager

import regex

from mapfold.core.errors import Error

SECONDS_PER_TEXT = 0.8
_MOST_CHARACTERS = 32_764
_MOST_UNROLLED = 200_000

_FLAGS = {"i": regex.I, "m": regex.M, "s": regex.S, "x": regex.X, "u": 0}
_TOKEN = re.compile(
    r"""\\Q(?P<quoted>.*?)(?:\\E|\Z) | \\x\{(?P<hex>[0-9a-fA-F]{1,6})\}
      | \\k[<{'](?P<group>\w+)[>}'] | \\[pPNg]\{[^}]*\} | \\.
      | \[:\^?\w+:\] | \{\d+(?:,\d*)?\} | .""",
    re.VERBOSE | re.DOTALL,
)
_STRUCTURE = re.compile(
    r"\\. | \[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]\\])*+\] | \{0*(?P<least>\d+)(?:,\d*)?\} | .",
    re.VERBOSE | re.DOTALL,
)
_SPACED = re.compile(r"\(\?[a-z]*x")
# PCRE's classes hold ASCII alone, while its case folding covers all of Unicode.
_CLASSES = {
    r"\d": "0-9",
    r"\D": r"\x00-/:-\U0010ffff",
    r"\w": "0-9A-Za-z_",
    r"\W": r"\x00-/:-@\[-\^`\{-\U0010ffff",
    r"\s": r"\t-\r\x20",
    r"\S": r"\x00-\x08\x0e-\x1f!-\U0010ffff",
}
_OUTSIDE_CLASSES = {
    **{escape: f"(?-i:[{members}])" for escape, members in _CLASSES.items()},
    r"\b": r"(?a:\b)",
    r"\B": r"(?a:\B)",
    r"\z": r"\Z",
    r"\Z": r"(?=\n?\Z)",
    r"\e": r"\x1b",
    "{": r"\{",  # The library would take `a{e}` for a fuzzy match.
}


@functools.lru_cache(maxsize=256)
def compiled(pattern: str, options: str) -> regex.Pattern[str]:
    if unknown := set(options) - set(_FLAGS):
        raise Error(51108, f"a regular expression has no option {min(unknown)!r}")
    try:
        if len(pattern) > _MOST_CHARACTERS or _unrolled_length(pattern, options) > _MOST_UNROLLED:
            raise OverflowError
        return regex.compile(_translated(pattern), sum({_FLAGS[each] for each in options}))
    except (regex.error, RecursionError, OverflowError) as error:
        reason = getattr(error, "msg", "it is too large")
        shown = pattern if len(pattern) <= 100 else pattern[:99] + "…"
        raise Error(51091, f"the regular expression /{shown}/ is invalid: {reason}") from None


def occurs(pattern: regex.Pattern[str], text: str) -> bool:
    try:
        return pattern.search(text, timeout=SECONDS_PER_TEXT) is not None
    except TimeoutError:
        raise _too_slow() from None


@contextmanager
def time_limited() -> Iterator[float]:
    """The `timeout` for any other use of a pattern."""
    try:
        yield SECONDS_PER_TEXT
    except TimeoutError:
        raise _too_slow() from None


def _too_slow() -> Error:
    return Error(51156, "a regular expression takes too long; look for nested repeats like (a+)+")


def _unrolled_length(pattern: str, options: str) -> int:
    """The library compiles `a{1000}` to a thousand copies, and cannot be stopped meanwhile."""
    groups, last = [0], 0
    is_spaced = "x" in options or _SPACED.search(pattern)
    for token in _STRUCTURE.finditer(_translated(pattern)):
        if token[0] == "(":
            groups.append(0)
        elif token[0] == ")" and len(groups) > 1:
            last = groups.pop()
            groups[-1] += last
        elif token["least"]:
            grown = last * max(int(token["least"][:10]), 1)
            groups[-1] += grown - last
            last = grown
        elif not (is_spaced and token[0].isspace()):
            last = 1
            groups[-1] += 1
    return sum(groups)


def _translated(pattern: str) -> str:
    pieces: list[str] = []
    class_start = None
    for token in _TOKEN.finditer(pattern):
        piece = token[0]
        if token["quoted"] is not None:
            piece = re.escape(token["quoted"])
        elif token["hex"]:
            piece = rf"\U{token['hex']:0>8}"
        elif token["group"]:
            piece = f"(?P={token['group']})"
        elif class_start is None:
            class_start = len(pieces) + 1 if piece == "[" else None
            piece = _OUTSIDE_CLASSES.get(piece, piece)
        elif piece == "]" and pieces[class_start:] not in ([], ["^"]):
            class_start = None
        else:
            piece = _CLASSES.get(piece, piece)
        pieces.append(piece)
    return "".join(pieces)
