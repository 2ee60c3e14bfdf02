"""Declared options as the command line's flags."""

from __future__ import annotations

import argparse
from functools import partial
from typing import Any, TypeVar

from mapfold.core.transfer.declaration import OneOf, Option, Several, Text, declared

T = TypeVar("T")


def add_flags(command: argparse.ArgumentParser, title: str, options: type) -> None:
    """A flag that is not given leaves nothing in the parsed arguments."""
    group = command.add_argument_group(title, argument_default=argparse.SUPPRESS)
    for name, option in declared(options).items():
        group.add_argument("--" + name.replace("_", "-"), help=option.help, **_grammar(option))


def options_from(arguments: argparse.Namespace, options: type[T]) -> T:
    given = {name: getattr(arguments, name) for name in declared(options) if name in arguments}
    return options(**{n: tuple(v) if isinstance(v, list) else v for n, v in given.items()})


def _grammar(option: Option) -> dict[str, Any]:
    match option:
        case OneOf():
            return {"choices": tuple(option.choices), "type": str.lower}
        case Several():
            return {"metavar": option.metavar, "type": partial(_items, option), "action": "extend"}
        case Text():
            return {"metavar": option.metavar}
    return {"action": "store_true"}


def _items(option: Several, text: str) -> tuple[object, ...]:
    if items := option.items(text):
        return items
    raise argparse.ArgumentTypeError(f"write {option.metavar}")
