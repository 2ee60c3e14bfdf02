"""What calling a function does to the heap, and what it returns."""

from __future__ import annotations

from msgspec import Struct

from mapfold.core.javascript.builtins import Behaviour, Result
from mapfold.core.javascript.effects.heap import Heap, as_data
from mapfold.core.javascript.effects.origins import (
    FRESH,
    NUMBER,
    TEXT,
    AbstractValue,
    FunctionValue,
    any_of,
    container_of,
)
from mapfold.core.javascript.names import UnprovableError, Variable
from mapfold.core.javascript.nodes import parameters


class Operands(Struct, frozen=True):
    """The origins of a call's operands. The last of the `arguments` stands for any after it."""

    name: str
    receiver: AbstractValue
    arguments: list[AbstractValue]


def call_closures(heap: Heap, callee: AbstractValue, call: Operands) -> AbstractValue:
    """The functions' bodies pick up their arguments in the next round."""
    if not all(isinstance(origin, FunctionValue) for origin in callee.origins):
        raise UnprovableError(f"calls {call.name}, which may keep state")
    for closure in callee.closures:
        if not closure.is_bound:
            heap.add(Variable(closure.node, "this"), call.receiver)
        for position, parameter in enumerate(parameters(closure.node)):
            given = call.arguments[position:] or call.arguments[-1:]
            value = any_of(given if parameter.type == "rest_pattern" else given[:1])
            heap.add(Variable(parameter, "(argument)"), value)
    return any_of(heap.get(Variable(closure.node, "(result)")) for closure in callee.closures)


def call_built_in(
    heap: Heap, behaviour: Behaviour, call: Operands, this: AbstractValue
) -> AbstractValue:
    """`this` is what a callback would get as its own."""
    arguments = list(call.arguments)
    position = behaviour.callback
    callback = arguments.pop(position) if position is not None and arguments[position:] else NUMBER
    given = as_data(any_of(arguments))
    given |= heap.contents(given)
    elements = heap.contents(as_data(call.receiver)) | TEXT
    if behaviour.takes_text and not callback.may_be_built_in:
        callback = AbstractValue(frozenset(callback.closures))
    returned = any_of(heap.get(Variable(c.node, "(result)")) for c in callback.closures)
    anything = elements | given | as_data(returned) | heap.contents(returned)
    passed = [elements, elements, call.receiver]
    if not behaviour.visits_elements:
        passed = [anything | call.receiver | FRESH]
    call_closures(heap, callback, Operands(f"what it gives to {call.name}", this, passed))
    if behaviour.changes_receiver:
        heap.change_by_method(call.receiver, given)
    return {
        Result.NUMBER: NUMBER,
        Result.TEXT: TEXT,
        Result.FRESH: FRESH | TEXT,
        Result.COPY: container_of(anything | FRESH) | TEXT,
        Result.MAPPED: container_of(returned | TEXT),
        Result.ANY: anything | call.receiver | container_of(anything),
    }[behaviour.result]
