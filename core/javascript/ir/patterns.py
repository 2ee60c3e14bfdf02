"""Regular expressions: their groups, and those whose meaning Python's `re` shares."""

from __future__ import annotations

import re

SPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"
SPACE += "".join(map(chr, range(0x2000, 0x200B)))

_CAPTURE = re.compile(r"\((?!\?[:=!]|\?<[=!])")
_ESCAPE_OR_CLASS = re.compile(r"\\.|\[(?:[^\]\\]|\\.)*\]")
_ESCAPE = r"\\[dDwW!-/:-@\[-^`{-~]"
_CLASS = rf"\[\^?(?:[a-z]-[a-z]|[A-Z]-[A-Z]|\d-\d|[\w .,:;/]|{_ESCAPE})+\]"
_ATOM = rf"""[\w !"#%&',/:;<=>@~-]|\.|\\[sS]|{_ESCAPE}|{_CLASS}"""
# The two engines differ on what a repeated group captures, so only single letters may repeat.
_PART = re.compile(rf"({_ATOM})((?:[*+?]|\{{\d+(?:,\d*)?\}})\??)?|(\(\?:|[()|^$]|\\b)", re.ASCII)
_RESPELLED = {".": "[^\n\r\u2028\u2029]", "$": r"\Z", r"\s": f"[{SPACE}]", r"\S": f"[^{SPACE}]"}


def group_count(source: str) -> int:
    return len(_CAPTURE.findall(_ESCAPE_OR_CLASS.sub("", source)))


def portable(source: str, flags: str) -> re.Pattern[str] | None:
    """The same pattern for Python, if it keeps to the syntax on which the two agree."""
    if _PART.sub("", source) or flags not in ("", "g", "i", "gi", "ig"):
        return None

    def respelled(part: re.Match[str]) -> str:
        atom = part[1] or part[3]
        return _RESPELLED.get(atom, atom) + (part[2] or "")

    try:
        return re.compile(_PART.sub(respelled, source), re.ASCII | re.IGNORECASE * ("i" in flags))
    except (re.error, OverflowError):
        return None
