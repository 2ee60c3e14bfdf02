"""Where a script's last step is, so that a run can leave out what follows it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from mapfold.core.javascript.names import FUNCTIONS, NAMES
from mapfold.core.javascript.rewrite import Edit, rewrite
from mapfold.core.javascript.script.bindings import binding_at
from mapfold.core.javascript.script.calls import CallSite
from mapfold.core.javascript.script.outline import Outline, written_value
from mapfold.core.javascript.syntax import (
    ancestors,
    child,
    descendants,
    last_line_of,
    line_of,
    parts,
    text_of,
    unwrapped,
)

_LOOPS = ("for_statement", "for_in_statement", "while_statement", "do_statement")


@dataclass(frozen=True)
class Ending:
    """A script up to its last step.

    `text` lacks the statements after the last that may run a step. If `last_call` is known, no
    step can follow that call, and the run ends there. `lines_left` are then never run.
    """

    text: str
    last_call: CallSite | None
    lines_left: list[int]

    @property
    def is_result_used(self) -> bool:
        return bool(self.last_call and self.last_call.is_result_used)


def ending_of(outline: Outline, loaded: Callable[[str], Outline]) -> Ending | None:
    """None if the text shows no step. `loaded` gives the outline of a file that `load` names."""
    reach = _Reach(loaded)
    statements = parts(outline.root)
    running = reach.statements(outline)
    if not running:
        return None
    later = statements[statements.index(running[-1]) + 1 :]
    left = [each for each in later if each.type != "function_declaration"]
    blanks = [Edit(each.start_byte, each.end_byte, ";" + _breaks(each)) for each in left]
    last_call = _last_call(outline, running[-1], reach)
    left += _following(last_call.node) if last_call else []
    lines = {line for each in left for line in range(line_of(each), last_line_of(each) + 1)}
    return Ending(rewrite(outline.text, blanks).code, last_call, sorted(lines))


class _Reach:
    """The code that may lead to a step: its call, and any use of a name that holds such code."""

    def __init__(self, loaded: Callable[[str], Outline]) -> None:
        self._loaded = loaded
        self._files: dict[str, bool] = {}
        self.names: set[str] = set()
        self.nodes: set[Node] = set()

    def statements(self, outline: Outline) -> list[Node]:
        """The top-level statements that may run a step."""
        self.nodes |= {call.node for call in outline.calls}
        self.nodes |= {node for node in descendants(outline.root) if self._loads_steps(node)}
        functions = [each for each in outline.bindings.all if _holds_functions(each.value)]
        while (
            new := {each.name.split(".")[0] for each in functions if any(self.ways(each.value))}
            - self.names
        ):
            self.names |= new
        return [
            statement
            for statement in parts(outline.root)
            if not _only_defines(statement) and any(self.ways(statement))
        ]

    def ways(self, code: Node) -> Iterator[Node]:
        for node in descendants(code):
            if node in self.nodes or (node.type in NAMES and text_of(node) in self.names):
                yield node

    def _loads_steps(self, node: Node) -> bool:
        if node.type != "call_expression" or text_of(child(node, "function")) != "load":
            return False
        names = [written_value(each).value for each in parts(child(node, "arguments"))]
        if not names or type(name := names[0]) is not str:
            return True
        if name not in self._files:
            self._files[name] = False
            self._files[name] = bool(self.statements(self._loaded(name)))
        return self._files[name]


def _last_call(outline: Outline, statement: Node, reach: _Reach) -> CallSite | None:
    """The call that ends the statement's steps, if it provably runs at most once."""
    code = statement
    for _ in range(len(reach.names) + 1):
        ways = [node for node in reach.ways(code) if not _is_defined_name(node)]
        if not ways:
            return None
        last = max(ways, key=lambda node: node.end_byte)
        if _is_repeated(last, code):
            return None
        if call := next((call for call in outline.calls if call.node == last), None):
            return call
        uses = [each for each in reach.ways(outline.root) if text_of(each) == text_of(last)]
        is_called = last.parent and last.parent.child_by_field_name("function") == last
        code = outline.bindings.resolve(last)
        if not is_called or code.type not in FUNCTIONS or len(uses) > 2:
            return None
    return None


def _is_repeated(node: Node, code: Node) -> bool:
    """Whether one run of `code` may come to `node` more than once."""
    for outer in ancestors(node):
        if outer == code:
            return outer.type in _LOOPS
        if outer.type in _LOOPS or (outer.type in FUNCTIONS and not _is_called_at_once(outer)):
            return True
    return False


def _is_called_at_once(function: Node) -> bool:
    user = next(each for each in ancestors(function) if each.type != "parenthesized_expression")
    return user.type == "call_expression" and unwrapped(child(user, "function")) == function


def _following(call: Node) -> Iterator[Node]:
    """The statements after a call in each block around it, and any call that takes its result."""
    for node in (call, *ancestors(call)):
        if node.parent and node.parent.type == "statement_block":
            siblings = parts(node.parent)
            yield from siblings[siblings.index(node) + 1 :]
        elif node.type == "member_expression" and node.start_byte == call.start_byte:
            yield child(node, "property")


def _holds_functions(value: Node) -> bool:
    if unwrapped(value).type == "object":
        return any(each.type in (*FUNCTIONS, "method_definition") for each in descendants(value))
    return unwrapped(value).type in FUNCTIONS


def _only_defines(statement: Node) -> bool:
    is_declaration = statement.type in ("variable_declaration", "lexical_declaration")
    nodes = parts(statement) if is_declaration else [unwrapped(statement)]
    return all(each and _holds_functions(each.value) for each in map(binding_at, nodes))


def _is_defined_name(node: Node) -> bool:
    return bool(node.parent and node.parent.child_by_field_name("name") == node)


def _breaks(node: Node) -> str:
    return "\n" * text_of(node).count("\n")
