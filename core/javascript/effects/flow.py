"""Follows values through a function and those that it uses, until nothing new turns up."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from tree_sitter import Node

from mapfold.core.javascript import builtins as library
from mapfold.core.javascript.effects.call_sites import call_value
from mapfold.core.javascript.effects.heap import Heap, as_data
from mapfold.core.javascript.effects.origins import (
    BUILT_IN,
    FRESH,
    GLOBAL,
    NUMBER,
    STORED,
    TEXT,
    AbstractValue,
    FunctionValue,
    OriginKind,
    any_of,
    container_of,
    value_from,
)
from mapfold.core.javascript.names import UnprovableError, Variable, resolve
from mapfold.core.javascript.nodes import key_name, member_name, parameters, pattern_key
from mapfold.core.javascript.syntax import (
    FUNCTIONS,
    MEMBERS,
    NAMES,
    child,
    parts,
    text_of,
    unwrapped,
)

_Rule = Callable[["Flow", Node], AbstractValue]

_MAX_ROUNDS = 30
_COMPARISONS = ("instanceof", "typeof", "==", "===", "!=", "!==")
_THROWN = Variable(None, "(thrown)")


class Flow:
    """A points-to analysis of one function: where each value may come from, and what it changes.

    `scope` gives None for a variable that holds code which cannot be followed.
    """

    def __init__(
        self, function: Node, scope: Mapping[str, AbstractValue | None], is_map: bool = True
    ) -> None:
        self.heap = Heap()
        self.names = dict(resolve(function))
        self.functions = [function]
        self.assigned_globals: set[str] = set()
        self.emitted = NUMBER
        self.encoded = NUMBER  # What is turned into BSON in other ways, which shows its types.
        self.emits_pairs = True
        self.prints = False
        self._scope = scope
        self._running = function
        self.heap.add(Variable(function, "this"), STORED if is_map else GLOBAL)
        for parameter in [] if is_map else parameters(function):
            self.heap.add(Variable(parameter, "(argument)"), STORED)
        for _ in range(_MAX_ROUNDS):
            before = dict(self.heap.variables)
            for reached in self.functions:
                self._function(reached)
            if self.heap.variables == before:
                return
        raise UnprovableError("is too involved to follow")

    def value(self, node: Node) -> AbstractValue:
        if node.type not in _RULES:
            raise UnprovableError(f"uses {node.type.replace('_', ' ')}")
        return _RULES[node.type](self, node)

    def _parts(self, node: Node) -> AbstractValue:
        return any_of(map(self.value, parts(node)))

    def _function(self, node: Node) -> AbstractValue:
        outer, self._running = self._running, node
        closure = value_from(FunctionValue(node))
        if name := node.child_by_field_name("name"):
            self._assign(name, closure)
        for parameter in parameters(node):
            self._assign(parameter, self.heap.get(Variable(parameter, "(argument)")))
        body = child(node, "body")
        result = self.value(body)
        if body.type != "statement_block":
            self.heap.add(Variable(node, "(result)"), result)
        self._running = outer
        return closure

    def _name(self, node: Node) -> AbstractValue:
        variable = self.names[node]
        if self.built_in_path(node):
            _require_no_alias(node)
        value = self.heap.get(variable)
        if OriginKind.GLOBAL in value.origins:
            raise UnprovableError("uses `this` where it may be the global object")
        return value if variable.owner else value | self._global(variable.name)

    def _global(self, name: str) -> AbstractValue:
        if name in self._scope:
            if (value := self._scope[name]) is None:
                raise UnprovableError(f"uses {name}, whose code may keep state")
            for closure in value.closures:
                if closure.node not in self.functions:
                    self.names |= resolve(closure.node)
                    self.functions.append(closure.node)
            return value
        if name in library.GLOBALS and name not in library.HARMLESS_GLOBALS:
            raise UnprovableError(f"uses {name}")
        return BUILT_IN if name in library.GLOBALS else NUMBER

    def _key(self, node: Node) -> str | AbstractValue:
        return key_name(node) or self.value(node)

    def _member(self, node: Node) -> AbstractValue:
        return self.heap.member(self.value(child(node, "object")), self._key(parts(node)[-1]))

    def _assign(self, target: Node, value: AbstractValue) -> AbstractValue:
        match (target := unwrapped(target)).type:
            case kind if kind in NAMES:
                variable = self.names[target]
                if not variable.owner:
                    if variable.name in library.GLOBALS:
                        raise UnprovableError(f"changes the variable {variable.name}")
                    self.assigned_globals.add(variable.name)
                self.heap.add(variable, value)
            case kind if kind in MEMBERS:
                self._key(parts(target)[-1])
                self.heap.change(self.value(child(target, "object")), value)
            case "assignment_pattern" | "object_assignment_pattern":
                self._assign(child(target, "left"), value | self.value(child(target, "right")))
            case "rest_pattern":
                self._assign(parts(target)[0], container_of(as_data(value)))
            case "array_pattern":
                for part in parts(target):
                    self._assign(part, self.heap.contents(value))
            case "object_pattern":
                for part in parts(target):
                    self._assign_member(part, value)
            case kind:
                raise UnprovableError(f"assigns to {kind.replace('_', ' ')}")
        return value

    def _assign_member(self, part: Node, whole: AbstractValue) -> None:
        if part.type == "rest_pattern":
            self._assign(part, whole)
        else:
            key = pattern_key(part)
            target = part.child_by_field_name("value") or part
            self._assign(target, self.heap.member(whole, self._key(key)))

    def _assignment(self, node: Node) -> AbstractValue:
        target, *source = parts(node)
        return self._assign(target, any_of(map(self.value, source)))

    def _operation(self, node: Node) -> AbstractValue:
        operator, operands = text_of(child(node, "operator")), self._parts(node)
        result = TEXT if operator in ("+", "+=", "typeof") and operands.origins else NUMBER
        if operator.rstrip("=") in ("&&", "||", "??"):
            result = operands
        if operator == "delete" or node.type in _UPDATES:
            self._assign(parts(node)[0], result)
        return TEXT if operator == "typeof" else result

    def _loop(self, node: Node) -> AbstractValue:
        source = self.value(child(node, "right"))
        is_in = text_of(child(node, "operator")) == "in"
        self._assign(child(node, "left"), TEXT if is_in else self._item(source))
        if first := node.child_by_field_name("value"):
            self._assign(child(node, "left"), self.value(first))
        return self.value(child(node, "body"))

    def _item(self, source: AbstractValue) -> AbstractValue:
        return self.heap.contents(as_data(source))

    def _catch(self, node: Node) -> AbstractValue:
        if parameter := node.child_by_field_name("parameter"):
            self._assign(parameter, self.heap.get(_THROWN) | FRESH)
        return self.value(child(node, "body"))

    def _exit(self, node: Node) -> AbstractValue:
        is_return = node.type == "return_statement"
        self.heap.add(
            Variable(self._running, "(result)") if is_return else _THROWN, self._parts(node)
        )
        return NUMBER

    def _pair(self, node: Node) -> AbstractValue:
        self._key(child(node, "key"))
        return self.value(child(node, "value"))

    def _choice(self, node: Node) -> AbstractValue:
        _, first, second = map(self.value, parts(node))
        return first | second

    def built_in_path(self, node: Node) -> str | None:
        """Such as `Math.floor`, if the first name still means what JavaScript gave it."""
        if node.type == "member_expression":
            owner = self.built_in_path(child(node, "object"))
            return owner and f"{owner}.{member_name(node)}"
        if node.type != "identifier" or self.names[node].owner:
            return None
        name = text_of(node)
        return name if name in library.GLOBALS and name not in self._scope else None


def _require_no_alias(name: Node) -> None:
    """Under another name, a built-in could be called or read without being recognised."""
    node, path = name, text_of(name)
    while (user := node.parent) and user.child_by_field_name("object") == node:
        node, path = user, f"{path}.{member_name(user)}"
    assert user
    is_compared = text_of(user.child_by_field_name("operator")) in _COMPARISONS
    is_receiver = path == "Math" and text_of(user.prev_sibling).endswith((".apply", ".call"))
    is_harmless = path in library.CONVERTERS or library.CONSTANT.fullmatch(path)
    if not (is_harmless or is_receiver or (is_compared and path.count(".") == 0)):
        raise UnprovableError(f"uses {path} as a value")


def _each(kinds: str, rule: _Rule) -> dict[str, _Rule]:
    return dict.fromkeys(kinds.split(), rule)


def _giving(result: AbstractValue) -> _Rule:
    def rule(flow: Flow, node: Node) -> AbstractValue:
        flow._parts(node)
        return result

    return rule


_UPDATES = ("augmented_assignment_expression", "update_expression")
_STATEMENTS = """statement_block expression_statement variable_declaration lexical_declaration
    if_statement else_clause for_statement while_statement do_statement labeled_statement
    switch_statement switch_body switch_case switch_default try_statement finally_clause
    break_statement continue_statement empty_statement debugger_statement statement_identifier"""

_RULES: dict[str, _Rule] = {
    "number": lambda flow, node: FRESH if text_of(node).endswith("n") else NUMBER,  # A BigInt.
    **_each(_STATEMENTS + " true false null undefined", _giving(NUMBER)),
    **_each("string template_string string_fragment escape_sequence", _giving(TEXT)),
    **_each("parenthesized_expression sequence_expression", Flow._parts),
    **_each("template_substitution computed_property_name", Flow._parts),
    **_each("identifier shorthand_property_identifier this", Flow._name),
    **_each("assignment_expression variable_declarator", Flow._assignment),
    **_each("call_expression new_expression", call_value),
    **_each("return_statement throw_statement", Flow._exit),
    "array": lambda flow, node: container_of(as_data(flow._parts(node))),
    "object": lambda flow, node: container_of(as_data(flow._parts(node)), OriginKind.LITERAL),
    **dict.fromkeys(("binary_expression", "unary_expression", *_UPDATES), Flow._operation),
    **dict.fromkeys(FUNCTIONS, Flow._function),
    **dict.fromkeys(MEMBERS, Flow._member),
    "regex": lambda flow, node: FRESH,
    "spread_element": lambda flow, node: flow._item(flow._parts(node)),
    "ternary_expression": Flow._choice,
    "pair": Flow._pair,
    "for_in_statement": Flow._loop,
    "catch_clause": Flow._catch,
}
