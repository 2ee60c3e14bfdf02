"""The job's variables in a pipeline, by the names that its script gives them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from tree_sitter import Node

from mapfold.core.javascript.builtins import GLOBALS
from mapfold.core.javascript.nodes import members
from mapfold.core.javascript.script.calls import CallSite
from mapfold.core.javascript.script.outline import Outline
from mapfold.core.javascript.syntax import NAMES, parts, text_of, unwrapped
from mapfold.core.values.order import sort_key
from mapfold.core.values.paths import values_within


@dataclass(frozen=True)
class Parameter:
    """A constant in a pipeline that a script writes by name: a variable, or a `path` within it."""

    name: str
    value: Any
    path: tuple[str, ...] = ()

    @property
    def part(self) -> Any:
        value = self.value
        for name in self.path:
            value = value[name]
        return value


class ScriptStep(Protocol):
    """Where a script has the job. A `Step` is one."""

    @property
    def call(self) -> CallSite | None: ...
    @property
    def outlines(self) -> Mapping[str, Outline]: ...
    def moved(self, text: str, stage: str | None, line: int | None) -> tuple[str, Any]: ...


def is_free_name(name: str) -> bool:
    """Whether a script can declare a variable of this name and still run its pipeline."""
    return name.isascii() and name.isidentifier() and name not in GLOBALS and name != "db"


def parameters_in(value: Any) -> Iterator[Parameter]:
    return (each for each in values_within(value) if type(each) is Parameter)


def replacing(value: Any, change: Callable[[Any], Any], kind: type = Parameter) -> Any:
    """With each value of a kind changed, at any depth."""
    if type(value) is dict:
        return {name: replacing(item, change, kind) for name, item in value.items()}
    if type(value) is list:
        return [replacing(item, change, kind) for item in value]
    return change(value) if type(value) is kind else value


def resolved(value: Any) -> Any:
    """With each parameter's value in its place."""
    return replacing(value, lambda parameter: parameter.part)


def as_written(step: ScriptStep | None, option: str, value: Any) -> Any:
    """An option's value, with a `Parameter` wherever the script's text has one of its own."""
    if not step or not step.call or option not in step.call.fields:
        return value
    outline = step.outlines[""]
    own = outline.parameters

    def visit(node: Node, value: Any) -> Any:
        node = unwrapped(node)
        name = text_of(node) if node.type in NAMES else ""
        # The script may have changed the variable since it declared it.
        if name in own and is_free_name(name) and sort_key(own[name].value) == sort_key(value):
            return Parameter(name, value)
        node = outline.assignments.resolve(node)
        if node.type == "object" and type(value) is dict:
            nodes = members(node)
            return {n: visit(nodes[n], item) if n in nodes else item for n, item in value.items()}
        if node.type == "array" and type(value) is list and len(parts(node)) == len(value):
            return list(map(visit, parts(node), value))
        return value

    return visit(step.call.fields[option], value)
