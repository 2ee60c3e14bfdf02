"""Why a column that looks like numbers or dates is text."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from mapfold.core.advice import Advice, Note
from mapfold.core.transfer.options import ImportOptions
from mapfold.core.transfer.tables.spellings import Spelling, spellings

NAME_IT = Note("if it stands for no value, name it with ", Advice("missing"))
_CONVERT_IT = "after the import, Convert type in the column's menu reads both"

# Text that nearly is another type: its pattern, the cause, and any type to advise with its effect.
_NEAR_MISSES = {
    r"[-+(]?[$€£¥]\s?-?[\d.,]+\)?|-?[\d.,]+(\s?[%$€£¥]|\s[^\W\d]{1,3})": ("has a unit",),
    r"\d\d?/\d\d?/\d\d( .*)?|\d\d\.\d\d\.\d\d|\d\d?-[A-Za-z]{3}-\d\d": (
        ("has no century", "date", "reads it as one of 1969 to 2068")
    ),
    r"-?[1-9]\d{18,}": ("is too long for a 64-bit integer", "decimal", "makes it a number"),
}


class Cell(NamedTuple):
    line: int
    text: str


def near_miss(
    sample: list[Cell], misfits: Mapping[Spelling, Cell]
) -> tuple[Cell, tuple[str, ...]] | None:
    """The cell to blame, with a cause as in `_NEAR_MISSES`. `misfits` ruled out each spelling."""
    for pattern, cause in _NEAR_MISSES.items():
        if all(re.fullmatch(pattern, cell.text) for cell in sample):
            return sample[0], cause
    fits = {each: sum(each.read(cell.text) is not None for cell in sample) for each in misfits}
    nearest = max(fits, key=lambda spelling: (fits[spelling], misfits[spelling].line))
    if fits[nearest] * 2 < len(sample):
        return None
    misfit = misfits[nearest]
    if misfit.text.isdigit() and nearest.type == "number" and not nearest.unit:
        return misfit, ("looks like a code", "number", "reads it as a number")
    kind = f"amount in {nearest.unit}" if nearest.unit else nearest.type
    others = spellings(nearest.type, ImportOptions())
    if not (other := next((each for each in others if each.read(misfit.text) is not None), None)):
        return misfit, (Note(f"is no {kind}; ", NAME_IT),)
    why = f"is no {kind}" if nearest.unit else "is written unlike the other cells"
    has_two_units = len({nearest.unit, other.unit} - {""}) > 1
    return misfit, (why if has_two_units else f"{why}; {_CONVERT_IT}",)
