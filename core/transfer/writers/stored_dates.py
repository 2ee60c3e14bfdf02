"""Many dates as ISO 8601 text at once, straight from the numbers that a workspace stores."""

from __future__ import annotations

from datetime import datetime, timedelta
from itertools import repeat
from operator import add, mul
from typing import Any

import orjson

from mapfold.core.values.types import milliseconds

_EPOCH = datetime.fromisoformat("1970-01-01")
_LATEST = milliseconds(datetime.max)


def iso_texts(counts: list[Any]) -> list[str] | None:
    """`iso_text` of each count of milliseconds, if all lie in the years 1970 to 9999."""
    if set(map(type, counts)) != {int} or min(counts) < 0 or max(counts) > _LATEST:
        return None
    dates = map(add, repeat(_EPOCH), map(mul, repeat(timedelta(milliseconds=1)), counts))
    text = orjson.dumps(list(dates), option=orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z).decode()
    return text[2:-2].replace("000Z", "Z").split('","')  # orjson writes microseconds, or none.
