"""The apostrophe that keeps a spreadsheet from running a text as a formula.

In anybody else's file an apostrophe is text. So an export that has added one signs its header, in
a way that changes no cell: of the names that need no quotes, one alone is quoted.
"""

from __future__ import annotations

import re

# Text that only looks guarded gets an apostrophe too, so that taking one off is always right.
RISKY = re.compile(r"'*(?:\s*[-=+@]|[\t\r])")
_WORD = re.compile(r"[\w.]+")


class GuardedCell(str):
    """A cell of mapfold's own export, whose first apostrophe is no part of the text."""


def guarded(text: str) -> str:
    return "'" + text if RISKY.match(text) else text


def is_guarded(cell: str) -> bool:
    return cell.startswith("'") and bool(RISKY.match(cell))


def quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def signed_header(names: list[str], separator: str) -> str:
    """The header's line. Some writers quote names with spaces, so a single word signs best."""
    bare = {i for i, name in enumerate(names) if not {separator, *'"\r\n'} & set(name)}
    signature = max(bare, key=lambda i: (bool(_WORD.fullmatch(names[i])), i), default=None)
    cells = (name if i in bare and i != signature else quoted(name) for i, name in enumerate(names))
    return separator.join(cells) + "\r\n"
