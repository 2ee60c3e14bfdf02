"""What the look of a row's value tells. The rest must be observed in a replay."""

from __future__ import annotations

import math
import re
from datetime import datetime
from typing import Any

from bson import DatetimeMS

from mapfold.core.browsing.places import Path

# What each kind of odd value is, to complete "`total` is …".
KINDS = {
    "nan": "NaN",
    "infinity": "infinite",
    "undefined": "undefined (stored as null)",
    "invalid-date": "an invalid date (stored as 1970)",
    "object-text": "text made from an object",
    "odd-text": "text made from a missing or odd value",
    "glued-text": "text with numbers glued into it",
    "null": "null",  # In a key. It is worth a hint, since all such documents share a row.
}

_OBJECT_TEXT = re.compile(r"\[object \w+\]")
_ODD_WORDS = re.compile(r"undefined|NaN|Infinity|Invalid Date|\[object \w+\]")
_DIGITS = re.compile(r"[-+]?\d[\d.]*(?:-\d+\.[\d.]*)*|[\d.]+")


def evident_kind(value: Any) -> str | None:
    """The kind of a value that is odd however it was made."""
    if type(value) is float and not math.isfinite(value):
        return "nan" if math.isnan(value) else "infinity"
    return "object-text" if type(value) is str and _OBJECT_TEXT.search(value) else None


def may_be_odd(value: Any, path: Path) -> bool:
    """Whether an odd value, or one under an odd name, would be stored like this."""
    if value is None or any(map(_ODD_WORDS.search, path)):
        return True
    if type(value) is str:
        if _ODD_WORDS.search(value):
            return True
        if path[0] == "_id":  # Many keys are dates or codes, and none is a running total.
            return bool(_DIGITS.fullmatch(value))
        return value.lstrip("-")[:1].isdigit() or value[-1:].isdigit()
    return type(value) is datetime and int(DatetimeMS(value)) == 0
