"""Ruling out texts for a regular expression, by the letters that every match has."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

import numpy as np
from bson import Regex

from mapfold.core.columnar import texts
from mapfold.core.store.columns.column import Array, Entries
from mapfold.core.values.types import regex_options

Search = Callable[[Entries], Array]

_MOST_BRANCHES = 16
# Only patterns that are too simple to hide an exception are read.
_ATOM = r"[^\\|()\[{*?+\0]|\\[^\w\0|]|\\[dDsSwWbB]|\[\^?[\w .,-]+\]"
_PIECE = re.compile(rf"({_ATOM})((?:[*?+]|\{{\d+(?:,\d*)?\}})*+)")
_BRANCH = re.compile(f"(?:{_PIECE.pattern})*+")
_GROUP = re.compile(r"(\^?)\((?:\?:)?([^()]*)\)\$?")


def pattern_search(regex: Regex[str]) -> Search | None:
    """A search for the entries that may match, if there is a quick one."""
    pattern, options = regex.pattern, regex_options(regex)
    anchor, choice = group.groups() if (group := _GROUP.fullmatch(pattern)) else ("", pattern)
    branches = choice.split("|")
    if (
        "x" in options
        or len(branches) > _MOST_BRANCHES
        or not all(map(_BRANCH.fullmatch, branches))
    ):
        return None
    searches = [each for branch in branches if (each := _search(anchor + branch, options))]
    if len(searches) < len(branches):
        return None
    return lambda entries: np.concatenate([search(entries) for search in searches])


def _search(branch: str, options: str) -> Search | None:
    runs, folds_case, pieces = [""], "i" in options, _PIECE.findall(branch)
    for atom, repeats in pieces:
        is_escaped = atom[0] == "\\" and not atom[1].isalnum()
        is_literal = is_escaped or (len(atom) == 1 and atom not in ".^$")
        if is_literal and not repeats and (atom.isascii() or not folds_case):
            runs[-1] += atom[-1]
        else:
            runs.append("")
    is_anchored = pieces[:1] == [("^", "")] and not folds_case and "m" not in options
    start, longest = runs[1].encode() if is_anchored else b"", max(runs, key=len).encode()
    if start and len(start) + 1 >= len(longest):
        return partial(texts.starting_with, start=start)
    return partial(texts.containing, part=longest, folds_case=folds_case) if longest else None
