"""Calls: of the job's own functions, of emit, and of what JavaScript provides."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence

from tree_sitter import Node

from mapfold.core.insight.translate.building import is_kind, make
from mapfold.core.insight.translate.inference import kinds_of
from mapfold.core.insight.translate.nulls import stored_key
from mapfold.core.insight.translate.reading import expressions, functions, library, methods
from mapfold.core.insight.translate.reading.machine import EMITTED, Located, Machine
from mapfold.core.insight.translate.reading.sorting import sorted_by
from mapfold.core.insight.translate.refusal import NoRuleError
from mapfold.core.insight.translate.shapes import NULLISH
from mapfold.core.insight.translate.terms import UNDEFINED, Term, array, is_text, record
from mapfold.core.values.syntax import child, parts, unwrapped


def call(machine: Machine, node: Node) -> Term:
    callee, nodes = unwrapped(child(node, "function")), parts(child(node, "arguments"))
    if callee.type not in expressions.MEMBERS:
        return _with_nodes(machine, expressions.evaluate(machine, callee), nodes)
    owner = expressions.locate(machine, child(callee, "object"))
    key = expressions.key_of(machine, callee)
    if not is_text(key):
        raise NoRuleError("calling a method by a computed name has no translation")
    if owner.value.op in ("global", "function") and key.value in ("call", "apply"):
        this, *rest = [each.value for each in _arguments(machine, nodes)] or [UNDEFINED]
        listed = rest[0] if key.value == "apply" and rest else array(*rest)
        if owner.value.op == "global" and ".prototype." in owner.value.value:
            receiver = expressions.locate(machine, nodes[0])
            return _borrowed(machine, receiver, owner.value.value.rpartition(".")[2], listed)
        return _with_list(machine, owner.value, listed, this)
    if owner.value.op == "global":
        return _with_nodes(machine, library.global_member(owner.value, key), nodes)

    def run() -> Term:
        if any(each.type == "spread_element" for each in nodes):
            return _borrowed(machine, owner, key.value, expressions.spread(machine, nodes))
        return _method(machine, owner, key.value, _arguments(machine, nodes))

    if expressions.is_optional(node):
        return machine.choose(is_kind(owner.value, *NULLISH), lambda: UNDEFINED, run)
    return run()


def construct(machine: Machine, node: Node) -> Term:
    kind = expressions.evaluate(machine, child(node, "constructor"))
    given = node.child_by_field_name("arguments")
    if kind.op != "global":
        raise NoRuleError("new has a translation only for Date, Set, Map, RegExp, Array and Object")
    return _with_nodes(
        machine, Term("global", value=f"new {kind.value}"), parts(given) if given else []
    )


def invoke(
    machine: Machine, function: Term, arguments: Sequence[Located], this: Term = UNDEFINED
) -> Term:
    values = [argument.value for argument in arguments]
    if function.op == "function":
        return functions.inline(machine, function.value, arguments, this)
    if function.op != "global":
        reason = "only a function that is written in the job or its scope can be called"
        raise NoRuleError(function.value if function.op == "refused" else reason)
    name = function.value
    if name == "emit":
        return _emit(machine, values)
    if name in library.OVER_LISTS:
        return library.OVER_LISTS[name](array(*values), is_spread=False)
    if name in library.IN_JAVASCRIPT:
        return invoke(machine, functions.built_in(library.IN_JAVASCRIPT[name]), arguments)
    if name in ("Object.assign", "Object.extend") and arguments:
        merged = values[0]
        for more in values[1:]:
            merged = make("assign", merged, more)
        return _changed(machine, arguments[0], merged)
    # A callback is also given the position and the list, which Number and its like ignore.
    return _applied(
        name,
        library.FUNCTIONS.get(name),
        values[:1] if machine.is_foreign and name in library.UNARY else values,
    )


def _emit(machine: Machine, values: list[Term]) -> Term:
    if machine.where.stage != "map" or len(values) != 2:
        raise NoRuleError("only map can emit, and emit takes a key and a value")
    pair = record({"key": stored_key(values[0]), "value": values[1]}).at(machine.where)
    machine.store[EMITTED] = make("concat", machine.store[EMITTED], array(pair))
    return UNDEFINED


def _arguments(machine: Machine, nodes: list[Node]) -> list[Located]:
    return [expressions.locate(machine, node) for node in nodes]


def _with_nodes(machine: Machine, function: Term, nodes: list[Node]) -> Term:
    if any(node.type == "spread_element" for node in nodes):
        return _with_list(machine, function, expressions.spread(machine, nodes))
    return invoke(machine, function, _arguments(machine, nodes))


def _with_list(machine: Machine, function: Term, listed: Term, this: Term = UNDEFINED) -> Term:
    if listed.op == "array":
        return invoke(machine, function, [Located(each) for each in listed.args], this)
    if function.op == "global" and function.value in library.OVER_LISTS:
        return library.OVER_LISTS[function.value](listed, is_spread=True)
    if function.op == "global" and function.value == "Object.assign":
        return make("merged", listed)
    raise NoRuleError("a call with any number of arguments has no translation")


def _borrowed(machine: Machine, owner: Located, name: str, listed: Term) -> Term:
    """A method whose arguments come as a list."""
    if listed.op == "array":
        return _method(machine, owner, name, [Located(each) for each in listed.args])
    if name == "push":
        return make("length", _changed(machine, owner, make("concat", owner.value, listed)))
    if name == "concat":
        return make("concat", owner.value, methods.flattened(listed))
    raise NoRuleError(f"{name}() with any number of arguments has no translation")


def _method(machine: Machine, owner: Located, name: str, arguments: list[Located]) -> Term:
    value, values = owner.value, [argument.value for argument in arguments]
    if value.op == "object" and name in value.fields:
        return invoke(machine, value.fields[name], arguments, value)
    if name == "apply" and value.op == "get" and value.value in ("push", "concat") and values[1:]:
        return _borrowed(machine, arguments[0], value.value, values[1])
    if name in methods.OF_MAPS and kinds_of(value) == {"object"}:
        return invoke(machine, functions.built_in(methods.OF_MAPS[name]), [owner, *arguments])
    if name in ("sort", "toSorted"):
        compare = (
            (lambda *pair: invoke(machine, values[0], [*map(Located, pair)])) if values else None
        )
        ordered = sorted_by(value, compare).at(machine.where)
        return _changed(machine, owner, ordered) if name == "sort" else ordered
    if name in methods.IN_JAVASCRIPT and "string" not in kinds_of(value):
        source = methods.IN_JAVASCRIPT[
            name if name != "reduce" or values[1:] else "reduce from first"
        ]
        return invoke(machine, functions.built_in(source), [Located(value), *arguments])
    if name in methods.CHANGING:
        changed = _applied(f"{name}()", methods.CHANGING[name], [value, *values])
        _changed(machine, owner, changed[0].at(machine.where))
        return changed[1]
    return _applied(f"{name}()", methods.METHODS.get(name), [value, *values])


def _changed(machine: Machine, owner: Located, value: Term) -> Term:
    if owner.place:
        machine.mutate(owner.place, value)
    return value


def _applied(name: str, rule: Callable[..., Term] | None, values: list[Term]) -> Term:
    if not rule:
        raise NoRuleError(f"{name} has no translation")
    try:
        inspect.signature(rule).bind(*values)
    except TypeError:
        raise NoRuleError(f"{name} has no translation with these arguments") from None
    return rule(*values)
