"""Options declared once, as data, for the command line's flags and the window's forms.

A set of options is a frozen dataclass, each of whose fields is made by `option`.
"""

from __future__ import annotations

import csv
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import field, fields
from typing import Any, TypeVar

from msgspec import Struct

from mapfold.core.advice import Advice, Note
from mapfold.core.errors import Error, ErrorCode

T = TypeVar("T")

_LARGEST_COUNT = 1_000_000_000


class Option(Struct, frozen=True):
    """What every option has: a `caption` for its control, and `help` for its flag."""

    caption: str
    help: str


class Switch(Option, frozen=True):
    """On or off."""


class OneOf(Option, frozen=True):
    """One of several values, each with its caption."""

    choices: Mapping[str, str]


class Text(Option, frozen=True):
    """Any text. A form offers its `usual` values, if it has such, and `read` tidies a flag's."""

    metavar: str
    usual: Mapping[str, str] | None = None
    read: Callable[[str], str] = str


class WholeNumber(Option, frozen=True):
    """A count from 0 up. `zero` is what a form calls 0."""

    metavar: str
    zero: str = "0"


class PerField(Option, frozen=True):
    """A text for each of some fields: one of `choices`, if there are any."""

    metavar: str
    choices: Mapping[str, str] | None = None
    flag: str = ""


class Several(Option, frozen=True):
    """A tuple of items, typed with commas between them. `read` makes each from its text."""

    metavar: str
    read: Callable[[str], object] = str

    def items(self, text: str) -> tuple[object, ...]:
        """Double quotes go around an item that holds a comma."""
        lines = csv.reader(text.splitlines(), skipinitialspace=True)
        return tuple(self.read(item.strip()) for line in lines for item in line if item.strip())


class Repeated(Several, frozen=True):
    """A tuple of texts, of which each flag gives one, commas and all."""


def option(default: T, declaration: Option) -> T:
    metadata = {"option": declaration}
    if isinstance(default, dict):
        return field(default_factory=lambda: copy(default), metadata=metadata)
    return field(default=default, metadata=metadata)


def declared(options: Any) -> dict[str, Option]:
    """The declarations of a set of options, or of its class, by name."""
    return {each.name: each.metadata["option"] for each in fields(options)}


def check_choices(options: Any) -> None:
    for name, each in declared(options).items():
        if (value := getattr(options, name)) is None and getattr(type(options), name, "") is None:
            continue
        if isinstance(each, OneOf | PerField) and each.choices:
            for chosen in value.values() if isinstance(each, PerField) else [value]:
                if chosen not in each.choices:
                    raise refusal(name, f"one of {', '.join(each.choices)}", chosen)
        if isinstance(each, WholeNumber) and not (
            type(value) is int and 0 <= value <= _LARGEST_COUNT
        ):
            raise refusal(name, f"a whole number from 0 to {_LARGEST_COUNT:,}", value)


def refusal(name: str, wanted: str, value: object) -> Error:
    message = Note(Advice(name), f" takes {wanted}, not {value!r}")
    return Error(ErrorCode.BadValue, message, {"option": name})
