"""Declared options as the command line's flags."""

from __future__ import annotations

import argparse
from functools import partial
from typing import Any, TypeVar

from mapfold.core.transfer.declaration import (
    OneOf,
    Option,
    PerField,
    Repeated,
    Several,
    Text,
    WholeNumber,
    declared,
)

T = TypeVar("T")


def add_flags(command: argparse.ArgumentParser, title: str, options: type) -> None:
    """A flag that is not given leaves nothing in the parsed arguments."""
    group = command.add_argument_group(title, argument_default=argparse.SUPPRESS)
    for name, option in declared(options).items():
        flag = getattr(option, "flag", "") or "--" + name.replace("_", "-")
        again = "; repeatable" if isinstance(option, PerField | Repeated) else ""
        group.add_argument(flag, dest=name, help=option.help + again, **_grammar(option))


def options_from(arguments: argparse.Namespace, options: type[T]) -> T:
    given = {}
    for name, option in declared(options).items():
        if isinstance(value := getattr(arguments, name, None), list):
            value = dict(value) if isinstance(option, PerField) else tuple(value)
        if name in arguments:
            given[name] = value
    return options(**given)


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text} is not 0, 1, 2 or another whole number")
    return int(text)


def _grammar(option: Option) -> dict[str, Any]:
    match option:
        case OneOf():
            return {"choices": tuple(option.choices), "type": str.lower}
        case Repeated():
            return {"metavar": option.metavar, "action": "append"}
        case PerField():
            return {"metavar": option.metavar, "type": partial(_pair, option), "action": "append"}
        case WholeNumber():
            return {"metavar": option.metavar, "type": whole_number}
        case Several():
            return {"metavar": option.metavar, "type": partial(_items, option), "action": "extend"}
        case Text():
            return {"metavar": option.metavar, "type": option.read}
    return {"action": "store_true"}


def _pair(option: PerField, text: str) -> tuple[str, str]:
    field, _, value = text.rpartition("=")
    if option.choices:
        value = next((each for each in option.choices if each.lower() == value.lower()), "")
    if field and value:
        return field, value
    word = option.metavar.partition("=")[2]
    known = f", where {word} is one of {', '.join(option.choices)}" if option.choices else ""
    raise argparse.ArgumentTypeError(f"write {option.metavar}{known}")


def _items(option: Several, text: str) -> tuple[object, ...]:
    if items := option.items(text):
        return items
    raise argparse.ArgumentTypeError(f"write {option.metavar}")
