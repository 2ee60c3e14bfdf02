"""The cleaners of text, which pass over values of other types; and the one that fills gaps."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import regex

from mapfold.core.cleaning.cleaner import Cleaner, NewFields
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.patterns import compiled, time_limited
from mapfold.core.values.types import MISSING

# With the zero-width space and the byte order mark, which pasted text brings along.
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\u200b\ufeff"
_GAP = regex.compile(r"[^\S\r\n]+")
# The O' of O'Neil is a word of its own, as are D' and L'. Other apostrophes are within a word.
_WORD = regex.compile(r"[ODLodl]['’](?=\w{3})|\w+(?:['’]\w+)*")
_REFERENCE = regex.compile(r"\$([\d$])")

CASES: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "upper": str.upper,
    "title": lambda text: _WORD.sub(lambda word: word[0].capitalize(), text),
}


class TextCleaner(Cleaner):
    def clean(self, value: Any) -> Any:
        return self.clean_text(value) if type(value) is str else value

    def clean_text(self, text: str) -> Any:
        raise NotImplementedError


@dataclass
class Trim(TextCleaner):
    """With `collapses`, each run of spaces within a line becomes one."""

    collapses: bool = False

    def clean_text(self, text: str) -> str:
        text = text.strip(_SPACES)
        return _GAP.sub(" ", text) if self.collapses else text


@dataclass
class ChangeCase(TextCleaner):
    case: str  # One of `CASES`.

    def clean_text(self, text: str) -> str:
        return CASES[self.case](text)


class Replace(TextCleaner):
    """If `old` is a pattern, `$1` in `new` is its first group, and `$$` is a dollar sign."""

    def __init__(
        self,
        old: str,
        new: str,
        *,
        matches_case: bool = True,
        is_whole: bool = False,
        is_pattern: bool = False,
    ) -> None:
        source = old if is_pattern else regex.escape(old)
        self._pattern = compiled(source, "" if matches_case else "i")
        self._new, self._is_whole, self._is_pattern = new, is_whole, is_pattern
        for name in _REFERENCE.findall(new) if is_pattern else ():
            if name != "$" and int(name) > self._pattern.groups:
                message = f"The pattern has no group {name}. For a dollar sign, write $$."
                raise Error(ErrorCode.BadValue, message)

    def clean_text(self, text: str) -> str:
        with time_limited() as timeout:
            if not self._is_whole:
                return self._pattern.sub(self._replacement, text, timeout=timeout)
            match = self._pattern.fullmatch(text, timeout=timeout)
            return self._replacement(match) if match else text

    def _replacement(self, match: regex.Match[str]) -> str:
        if not self._is_pattern:
            return self._new
        return _REFERENCE.sub(lambda r: "$" if r[1] == "$" else match[int(r[1])] or "", self._new)


class Split(TextCleaner):
    """Into new fields with these `names`, the last of which takes the rest; or else an array."""

    def __init__(self, separator: str, names: tuple[str, ...] = ()) -> None:
        if len(set(names)) < len(names) or "_id" in names or not all(names):
            raise Error(ErrorCode.BadValue, "Each new field needs a name of its own, and not _id.")
        self._separator = None if separator == " " else separator  # None is any run of spaces.
        self.added_names = names

    def clean_text(self, text: str) -> Any:
        names = self.added_names
        parts = [part.strip() for part in text.split(self._separator, len(names) - 1)]
        if not names:
            return list(filter(None, parts))
        fields = {name: part for name, part in zip(names, parts, strict=False) if part}
        return NewFields(fields) if fields else text


@dataclass
class Fill(Cleaner):
    """Fills missing fields and, as chosen, nulls and text that is empty or all spaces."""

    value: Any
    fills_null: bool = True
    fills_empty: bool = True

    def clean(self, value: Any) -> Any:
        is_empty = self.fills_empty and type(value) is str and not value.strip(_SPACES)
        is_gap = value is MISSING or (self.fills_null and value is None) or is_empty
        return self.value if is_gap else value
