"""Globals that a function may read before it assigns them, and so takes over from earlier calls."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce

from tree_sitter import Node

from mapfold.core.javascript.names import Names, Variable
from mapfold.core.javascript.syntax import FUNCTIONS, NAMES, child, descendants, parts, text_of

_Assigned = frozenset[str]

_IN_SEQUENCE = frozenset(
    """statement_block expression_statement parenthesized_expression sequence_expression
    variable_declaration lexical_declaration variable_declarator else_clause unary_expression
    array object pair arguments""".split()  # noqa: SIM905
)
_SHORT_CIRCUITS = ("&&", "||", "??")


def read_before_assigned(function: Node, names: Names) -> set[str]:
    analysis = _DefiniteAssignment(function, names)
    for part in parts(function):
        analysis.after(part, frozenset())
    return analysis.reads


class _DefiniteAssignment:
    """A walk in the order of execution. A function can run only once its name has been used."""

    def __init__(self, function: Node, names: Names) -> None:
        self.reads: set[str] = set()
        self._names = names
        self._all = frozenset(name for owner, name in names.values() if not owner)
        self._helpers: dict[Variable, list[Node]] = {}
        self._visited: dict[Node, _Assigned] = {}
        for node in descendants(function):
            if node != function and (helper := self._helper_in(node)):
                self._helpers.setdefault(names[child(node, "name")], []).append(helper)

    def after(self, node: Node, assigned: _Assigned) -> _Assigned:
        """The globals that are surely assigned once `node` has run: all, if it never ends."""
        after = self.after
        match node.type:
            case _ if self._helper_in(node):
                pass
            case kind if kind in NAMES:
                self._use(self._names[node], assigned)
            case kind if kind in _IN_SEQUENCE:
                return self._in_sequence(parts(node), assigned)
            case "return_statement" | "throw_statement" | "continue_statement" | "break_statement":
                self._in_sequence(parts(node), assigned)
                return self._all
            case "assignment_expression":
                surely = after(child(node, "right"), assigned)
                return surely | self._after_assigning(child(node, "left"), assigned)
            case "binary_expression":
                assigned = after(child(node, "left"), assigned)
                both = after(child(node, "right"), assigned)
                return assigned if text_of(child(node, "operator")) in _SHORT_CIRCUITS else both
            case "if_statement" | "ternary_expression":
                condition, *branches = _parts_with_empty(node)
                assigned = after(condition, assigned)
                first, *second = [after(branch, assigned) for branch in branches]
                return first & second[0] if second else assigned
            case "for_statement" | "while_statement":
                start, *rest = _parts_with_empty(node)
                assigned = after(start, assigned)
                for part in rest:
                    after(part, assigned)
            case "for_in_statement":
                if start_value := node.child_by_field_name("value"):
                    after(start_value, assigned)
                assigned = after(child(node, "right"), assigned)
                after(child(node, "body"), self._after_assigning(child(node, "left"), assigned))
            case "try_statement":
                return self._after_try(node, assigned)
            case "switch_case" | "switch_default":
                if label := node.child_by_field_name("value"):
                    after(label, assigned)
                self._in_sequence(node.children_by_field_name("body"), assigned)
            case _:  # Any part may be skipped. A function can only run after it has been made.
                for part in parts(node):
                    after(part, assigned)
        return assigned

    def _in_sequence(self, nodes: Iterable[Node], assigned: _Assigned) -> _Assigned:
        return reduce(lambda before, node: self.after(node, before), nodes, assigned)

    def _after_assigning(self, target: Node, assigned: _Assigned) -> _Assigned:
        if target.type != "identifier":
            self.after(target, assigned)
            return assigned
        owner, name = self._names[target]
        return assigned if owner else assigned | {name}

    def _after_try(self, node: Node, assigned: _Assigned) -> _Assigned:
        surely = self.after(child(node, "body"), assigned)
        if handler := node.child_by_field_name("handler"):
            if parameter := handler.child_by_field_name("parameter"):
                self.after(parameter, assigned)
            surely &= self.after(child(handler, "body"), assigned)
        if finalizer := node.child_by_field_name("finalizer"):
            self.after(finalizer, assigned)
        return surely

    def _use(self, variable: Variable, assigned: _Assigned) -> None:
        if not variable.owner and variable.name not in assigned:
            self.reads.add(variable.name)
        for helper in self._helpers.get(variable, ()):
            before = self._visited.get(helper)
            if before is None or not before <= assigned:
                self._visited[helper] = surely = assigned if before is None else before & assigned
                for part in parts(helper):
                    self.after(part, surely)

    def _helper_in(self, node: Node) -> Node | None:
        """The function that a declaration gives a name to."""
        if node.type == "function_declaration":
            return node
        value = node.child_by_field_name("value") if node.type == "variable_declarator" else None
        is_named = value and value.type in FUNCTIONS and child(node, "name").type == "identifier"
        return value if is_named else None


def _parts_with_empty(node: Node) -> list[Node]:
    return [part for part in node.named_children if part.type != "comment"]
