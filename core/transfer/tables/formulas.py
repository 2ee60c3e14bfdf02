"""The apostrophe that keeps a spreadsheet from running a text as a formula."""

from __future__ import annotations

import re

# Text that only looks guarded gets an apostrophe too, so that taking one off is always right.
_RISKY = re.compile(r"'*(?:\s*[-=+@]|[\t\r])")


def guarded(text: str) -> str:
    return "'" + text if _RISKY.match(text) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _RISKY.match(cell) else cell
