"""All of a job's functions, and the points in them at which the debugger can stop."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import cached_property
from typing import Any

from bson import Code
from msgspec import Struct
from tree_sitter import Node

from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.runtime.instrumentation import before_statement
from mapfold.core.javascript.script.calls import STAGES
from mapfold.core.javascript.source import SourcePlace, as_expression
from mapfold.core.javascript.syntax import (
    CALLABLES,
    NAMES,
    ancestors,
    child,
    descendants,
    last_line_of,
    line_of,
    parse,
    parts,
    text_of,
)

# Where the script has the first line of a function's text, which may be that of a stage.
Locator = Callable[[str, str | None], SourcePlace | None]

# These do nothing themselves, or stop at their tests.
_PASSED_OVER = frozenset(
    {"empty_statement", "try_statement", "while_statement", "do_statement", *CALLABLES}
)
_NAMED_BY = {"variable_declarator": "name", "pair": "key", "assignment_expression": "left"}


class PointKind(Enum):
    STATEMENT = auto()
    EXPRESSION = auto()  # A loop's test or update, or an arrow function's body.
    RETURN = auto()  # Once the value to return is known.
    END = auto()  # At a function's closing brace.


class Source(Struct, frozen=True, eq=False, dict=True):
    """The text of a stage, or of a function in the variable `owner`.

    One that the script does not spell out, such as one from `system.js`, is a file of its own.
    """

    name: str
    owner: str
    text: str
    start: SourcePlace
    is_stage: bool

    @cached_property
    def code(self) -> str:
        """What is compiled. Every line is where it was."""
        return f"0, {as_expression(self.text)}"

    @cached_property
    def root(self) -> Node:
        return parse(self.code)

    @cached_property
    def names(self) -> frozenset[str]:
        return names_within(self.root)

    def place(self, line: int) -> SourcePlace:
        last = self.text.rstrip().count("\n") + 1
        return self.start._replace(line=self.start.line + min(line, last) - 1)


class StopPoint(Struct, frozen=True, eq=False, dict=True):
    """A place where a call can stop, in the innermost `function` that holds `node`."""

    number: int
    kind: PointKind
    node: Node
    function: Node
    source: Source

    @cached_property
    def place(self) -> SourcePlace:
        return self.source.place(
            (last_line_of if self.kind is PointKind.END else line_of)(self.node)
        )

    @property
    def leaves(self) -> bool:
        return self.kind in (PointKind.RETURN, PointKind.END)

    @cached_property
    def function_name(self) -> str:
        function, holder = self.function, self.function.parent
        if not any(node.type in CALLABLES for node in ancestors(function)):
            return self.source.name
        assert holder
        if holder.type == "arguments" and holder.parent:
            callee = holder.parent.named_children[0]
            unnamed = f"{text_of(callee.child_by_field_name('property') or callee)[:30]} callback"
        else:
            unnamed = text_of(holder.child_by_field_name(_NAMED_BY.get(holder.type, "name")))
        return text_of(function.child_by_field_name("name")) or unnamed or "(anonymous)"


class Listing:
    """The `sources` of a job, and their `points`, numbered from 0 in the order of the text."""

    def __init__(self, functions: Functions, locate: Locator) -> None:
        texts = [(stage, stage, text, True) for stage, text in functions.sources.items()]
        for owner, value in functions.variables.items():
            texts += [(name, owner, str(code), False) for name, code in _functions(owner, value)]
        self.sources: list[Source] = []
        for name, owner, text, is_stage in texts:
            start = locate(text, name if is_stage else None) or SourcePlace(1, name)
            self.sources.append(Source(name, owner, str(text), start, is_stage))
        self.points: list[StopPoint] = []
        # Equal texts are compiled alike, so they share the first one's points.
        for source in {each.code: each for each in reversed(self.sources)}.values():
            found = () if source.root.has_error else _points(source.root)
            self.points += [
                StopPoint(number, *each, source)
                for number, each in enumerate(found, len(self.points))
            ]

    def stage(self, name: str) -> Source:
        return self.sources[STAGES.index(name)]

    def used_by(self, *stages: str) -> set[str]:
        """The `code` of these stages, and of the functions that they may lead to."""
        used = [each for each in self.sources if each.is_stage and each.name in stages]
        for source in used:
            named = (each for each in self.sources if each.owner in source.names)
            used += [each for each in named if not each.is_stage and each not in used]
        return {source.code for source in used}


def names_within(node: Node) -> frozenset[str]:
    return frozenset(text_of(each) for each in descendants(node) if each.type in NAMES)


def directives(body: Node) -> list[Node]:
    """The strings at the start of a function's body, such as "use strict"."""
    found = []
    for statement in parts(body):
        if statement.type != "expression_statement" or statement.children[0].type != "string":
            break
        found.append(statement)
    return found


def _functions(name: str, value: Any) -> Iterator[tuple[str, Code]]:
    if isinstance(value, Code):
        yield name, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _functions(f"{name}.{key}", item)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _functions(f"{name}[{index}]", item)


def _points(root: Node) -> Iterator[tuple[PointKind, Node, Node]]:
    pending: list[tuple[Node, Node | None]] = [(root, None)]
    while pending:
        node, function = pending.pop()
        if node.type in CALLABLES:
            function, body = node, child(node, "body")
            if body.type == "statement_block":
                yield PointKind.END, body, function
            else:
                yield from [
                    (PointKind.RETURN, body, function),
                    (PointKind.EXPRESSION, body, function),
                ]
        elif function:
            yield from ((kind, part, function) for kind, part in _points_of(node, function))
        pending += [(part, function) for part in reversed(node.named_children)]


def _points_of(node: Node, function: Node) -> Iterator[tuple[PointKind, Node]]:
    is_statement = node.type.endswith(("_statement", "_declaration"))
    if not is_statement or node in directives(child(function, "body")):
        return
    if node.type not in _PASSED_OVER and before_statement(node, ""):
        yield PointKind.STATEMENT, node
    if node.type == "return_statement":
        yield PointKind.RETURN, node
    elif node.type in ("while_statement", "do_statement"):
        yield PointKind.EXPRESSION, parts(child(node, "condition"))[0]
    elif node.type == "for_statement":
        turn = node.child_by_field_name("increment") or child(node, "condition")
        yield PointKind.EXPRESSION, turn
