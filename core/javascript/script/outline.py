"""What a script's text shows without running it: its steps, bands, options and parameters."""

from __future__ import annotations

import re
from functools import cached_property, lru_cache
from typing import Any

from msgspec import Struct
from tree_sitter import Node

from mapfold.core.errors import Error
from mapfold.core.javascript.input_text import uses_in, without_directives
from mapfold.core.javascript.literal import literal_value
from mapfold.core.javascript.nodes import arguments_of, function_around, member_name, method_of
from mapfold.core.javascript.script.assignments import Assignments
from mapfold.core.javascript.script.calls import STAGES, CallSite, call_site, is_database
from mapfold.core.javascript.script.query_calls import last_query_call
from mapfold.core.javascript.syntax import (
    FUNCTIONS,
    STRINGS,
    ancestors,
    child,
    code_of,
    descendants,
    last_line_of,
    line_of,
    parse,
    text_of,
)
from mapfold.core.values.types import MISSING

_STAGE_NAME = re.compile(r"(map|reduce|finalize)(?:r|per|_?f|_?fn|_?func|_?function)?\d*", re.I)


class Band(Struct, frozen=True):
    """The lines of a function or of a call. `kind` is a stage's name, or "call"."""

    kind: str
    step: int
    first_line: int
    last_line: int


class WrittenValue(Struct, frozen=True):
    """Code that gives a value. `value` is `MISSING` unless the code is a literal."""

    text: str
    line: int
    value: Any = MISSING

    @property
    def is_literal(self) -> bool:
        return self.value is not MISSING


class Outline:
    """The structure of one text. If it `is_broken`, this is what the parser could recover."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.root = parse(without_directives(text))
        self.is_broken = self.root.has_error
        self.assignments = Assignments(self.root)
        sites = (call_site(node, self.assignments) for node in descendants(self.root))
        self.calls = sorted(filter(None, sites), key=lambda call: call.node.end_byte)

    @cached_property
    def query_call(self) -> CallSite | None:
        """The call of a pipeline or a saved query. A text with a map/reduce call has none."""
        return None if self.calls else last_query_call(self.root, self.assignments)

    @property
    def step_calls(self) -> list[CallSite]:
        """The calls that ask for steps, whichever kind of script it is."""
        return [self.query_call] if self.query_call else self.calls

    def function(self, call: CallSite, stage: str) -> Node | None:
        """Where the text has a step's function, or the string that holds it."""
        node = self.assignments.resolve(call.fields[stage]) if stage in call.fields else None
        return node if node and node.type in (*FUNCTIONS, *STRINGS, "method_definition") else None

    @cached_property
    def bands(self) -> list[Band]:
        """In the order of the text. A call's band holds those of the functions written in it."""
        found: dict[Node, tuple[str, int]] = {}
        for step, call in enumerate(self.calls):
            found[call.node] = ("call", step)
            for stage in STAGES:
                if node := self.function(call, stage):
                    found.setdefault(node, (stage, step))
        kinds = {kind for kind, _ in found.values()}
        for name, value, _ in self.assignments.all:
            named = _STAGE_NAME.fullmatch(name)
            is_unbound = named and named[1].lower() not in kinds and not function_around(value)
            if named and is_unbound and value.type in FUNCTIONS:
                found.setdefault(value, (named[1].lower(), 0))
        return [
            Band(*found[node], line_of(node), last_line_of(node))
            for node in sorted(found, key=lambda node: (node.start_byte, -node.end_byte))
        ]

    @cached_property
    def parameter_nodes(self) -> dict[str, Node]:
        """The literal that each top-level variable starts with."""
        code = {self.function(call, stage) for call in self.calls for stage in STAGES}
        first: dict[str, Node] = {}
        for name, value, node in self.assignments.all:
            if _is_top_level(node) and re.fullmatch(r"[\w$]+", name):
                first.setdefault(name, value)
        return {
            name: value
            for name, value in first.items()
            if value not in code and not _has_function(value) and written_value(value).is_literal
        }

    @property
    def parameters(self) -> dict[str, WrittenValue]:
        return {name: written_value(node) for name, node in self.parameter_nodes.items()}

    def option(self, call: CallSite, name: str) -> WrittenValue | None:
        """None if the call surely lacks the option."""
        if name in call.fields:
            return written_value(call.fields[name])
        unknown = call.options or call.node
        return None if call.is_plain else WrittenValue("…", line_of(unknown))

    def collection(self, call: CallSite) -> WrittenValue:
        """The input, whose value is the collection's name if the text spells that out."""
        if call.is_command:
            return written_value(call.input_node)
        _, name = self.split_receiver(call.receiver)
        return WrittenValue(code_of(call.receiver), line_of(call.receiver), name or MISSING)

    def database(self, call: CallSite, start: str) -> str | None:
        """The name of the input's database, if the text tells. `db` is `start` at first."""
        return self.database_of(self.split_receiver(call.receiver)[0], start)

    def database_of(self, node: Node, start: str) -> str | None:
        """The name of the database that an expression gives, if the text tells."""
        value = self.assignments.resolve(node)
        is_db = text_of(node) == "db"
        uses = [use for use in uses_in(self.text) if is_db and use[0] < line_of(node)]
        is_assigned = text_of(value) != "db" and value.start_byte <= node.start_byte
        if uses and not (is_assigned and value != node and line_of(value) > uses[-1][0]):
            return uses[-1][1]
        if text_of(value) == "db" or (is_db and not is_assigned):
            return start if is_db else self.database_of(value, start)
        if not is_database(value):
            return None
        names = [self.assignments.resolve(each) for each in arguments_of(value)]
        name = written_value(names[0]).value if names else None
        return name.partition("?")[0].rpartition("/")[2] if type(name) is str else None

    def split_receiver(self, node: Node) -> tuple[Node, str | None]:
        """The database and the name in `db.a.b`, `db["a"]` or `db.getCollection("a")`."""
        names: list[str] = []
        while not (is_database(node) or is_database(self.assignments.resolve(node))):
            if method_of(node) == "getCollection" and arguments_of(node):
                name = written_value(arguments_of(node)[0]).value
                node = child(node, "function")
            elif node.type == "subscript_expression":
                name = written_value(child(node, "index")).value
            else:
                name = member_name(node) if node.type == "member_expression" else None
            if type(name) is not str:
                return node, None
            names.insert(0, name)
            node = child(node, "object")
        return node, ".".join(names) or None


@lru_cache(maxsize=4)
def outline_of(text: str) -> Outline:
    return Outline(text)


def written_value(node: Node) -> WrittenValue:
    """`new Date()` and `ObjectId()` are no literals, since each run gives them a new value."""
    calls = (
        each for each in descendants(node) if each.type in ("call_expression", "new_expression")
    )
    is_fresh = any(text_of(each.child_by_field_name("arguments")) in ("", "()") for each in calls)
    try:
        value = MISSING if is_fresh else literal_value(node)
    except Error:
        value = MISSING
    return WrittenValue(code_of(node), line_of(node), value)


def _is_top_level(definition: Node) -> bool:
    return len(list(ancestors(definition))) == 2


def _has_function(node: Node) -> bool:
    return any(each.type in FUNCTIONS for each in descendants(node))
