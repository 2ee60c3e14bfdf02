"""The text of a cell that was copied from the table or from a spreadsheet."""

from __future__ import annotations

import re

from mapfold.core.transfer.tables.formulas import is_guarded

_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')


def copied_cell(text: str) -> str | None:
    """None if the text has several cells or lines."""
    text = text.removesuffix("\n").removesuffix("\r")
    # A cell is quoted only if it has a quote, a tab or a line break.
    if (quoted := _QUOTED.fullmatch(text)) and re.search(r'["\t\r\n]', quoted[1]):
        text = quoted[1].replace('""', '"')
    elif re.search(r"[\t\r\n]", text):
        return None
    return text[1:] if is_guarded(text) else text
