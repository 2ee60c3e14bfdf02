"""Messages that advise an option, kept as data so that each front end can name it its own way."""

from __future__ import annotations

from collections.abc import Callable
from typing import Self


class Advice:
    """An option, by its name in Python, with the values to choose from and any column it is for."""

    def __init__(self, option: str, *values: str | int, column: str | None = None) -> None:
        self.option, self.values, self.column = option, values, column

    def as_flag(self) -> str:
        flag = "--type" if self.option == "types" else f"--{self.option.replace('_', '-')}"
        values = " or ".join(
            f"'{v}'" if self.option == "separator" else str(v) for v in self.values
        )
        prefix = "" if self.column is None else f"{self.column}="
        return f"{flag} {prefix}{values}" if values else flag


class Note(str):
    """A message made of text and `Advice`. As a string, it names each option by its flag."""

    parts: tuple[str | Advice, ...]

    def __new__(cls, *parts: str | Advice) -> Self:
        note = super().__new__(cls, "".join(worded(part, Advice.as_flag) for part in parts))
        note.parts = parts
        return note


def worded(message: str | Advice, name: Callable[[Advice], str]) -> str:
    """The message, with each option in it as `name` calls it."""
    if isinstance(message, Note):
        return "".join(worded(part, name) for part in message.parts)
    return name(message) if isinstance(message, Advice) else message


def advice_in(message: str | Advice) -> list[Advice]:
    if isinstance(message, Note):
        return [advice for part in message.parts for advice in advice_in(part)]
    return [message] if isinstance(message, Advice) else []
