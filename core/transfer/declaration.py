"""Options declared once, as data, for the command line's flags and the window's forms.

A set of options is a frozen dataclass, each of whose fields is made by `option`.
"""

from __future__ import annotations

import csv
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from mapfold.core.advice import Advice, Note
from mapfold.core.errors import Error, ErrorCode

T = TypeVar("T")


@dataclass(frozen=True)
class Option:
    """What every option has: a `caption` for its control, and `help` for its flag."""

    caption: str
    help: str


@dataclass(frozen=True)
class Switch(Option):
    """On or off."""


@dataclass(frozen=True)
class OneOf(Option):
    """One of several values, each with its caption."""

    choices: Mapping[str, str]


@dataclass(frozen=True)
class Text(Option):
    metavar: str


@dataclass(frozen=True)
class Several(Option):
    """A tuple of items, typed with commas between them. `read` makes each from its text."""

    metavar: str
    read: Callable[[str], object] = str

    def items(self, text: str) -> tuple[object, ...]:
        """Double quotes go around an item that holds a comma."""
        lines = csv.reader(text.splitlines(), skipinitialspace=True)
        return tuple(self.read(item.strip()) for line in lines for item in line if item.strip())


def option(default: T, declaration: Option) -> T:
    return field(default=default, metadata={"option": declaration})


def declared(options: Any) -> dict[str, Option]:
    """The declarations of a set of options, or of its class, by name."""
    return {each.name: each.metadata["option"] for each in fields(options)}


def check_choices(options: Any) -> None:
    for name, each in declared(options).items():
        if isinstance(each, OneOf) and (value := getattr(options, name)) not in each.choices:
            raise refusal(name, f"one of {', '.join(each.choices)}", value)


def refusal(name: str, wanted: str, value: object) -> Error:
    message = Note(Advice(name), f" takes {wanted}, not {value!r}")
    return Error(ErrorCode.BadValue, message, {"option": name})
