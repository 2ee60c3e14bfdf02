"""The refusal of text that can be read in two ways."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Self

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import brief
from mapfold.core.wording import MONTH_NAMES


class AmbiguityError(Error):
    """Some text can be read in two ways, and only the user can say which."""

    @classmethod
    def of(cls, text: str, readings: Iterable[Any]) -> Self:
        ways = " or ".join(map(_spelled_out, readings))
        return cls(ErrorCode.BadValue, f"{brief(text, 40)} could be {ways}.")


def _spelled_out(value: Any) -> str:
    if type(value) is datetime:
        return f"{value.day} {MONTH_NAMES[value.month - 1]} {value.year}"
    return str(value)
