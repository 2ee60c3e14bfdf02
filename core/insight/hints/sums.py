"""Sums of what is no number: an object, or text. resources/js/trial/forms.js observes them."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from tree_sitter import Node

from mapfold.core.insight.hints.evidence import Evidence, Observation
from mapfold.core.insight.hints.hint import Hint
from mapfold.core.javascript.nodes import arguments_of
from mapfold.core.javascript.notation import brief
from mapfold.core.javascript.rewrite import Edit, wrap
from mapfold.core.javascript.syntax import (
    STRINGS,
    child,
    code_of,
    descendants,
    parts,
    text_of,
    unwrapped,
)
from mapfold.core.wording import shortened

_PLAIN_PARTS = frozenset(
    {"identifier", "property_identifier", "member_expression", "subscript_expression", "this"}
    | {"number", "string", "string_fragment"}
)


def watch_sums(node: Node) -> list[Edit]:
    """The edits that show a sum's operands to the trial. One with written text joins on purpose."""
    operator = node.child_by_field_name("operator")
    if node.type == "call_expression":
        is_total = text_of(child(node, "function")) in ("Array.sum", "Array.avg")
        given = arguments_of(node) if is_total else []
        if len(given) == 1 and given[0].type != "spread_element":
            return wrap(given[0], "$mapfold.addends(", f", {_quoted(given[0])})")
    elif operator and text_of(operator) in ("+", "+=") and not _has_text(node):
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if left and right and text_of(operator) == "+":
            comma = Edit(operator.start_byte, operator.end_byte, ",")
            return [*wrap(node, " $mapfold.add(", f", {_quoted(left)}, {_quoted(right)})"), comma]
        if left and right and _can_be_read_twice(left):
            return wrap(right, f"$mapfold.addend({text_of(left)}, ", f", {_quoted(right)})")
    return []


def bad_sums(evidence: Evidence) -> Iterator[Hint]:
    """Only the first of each kind, since a sum that went wrong spoils those that follow."""
    sums = [each for each in evidence.observations if each.kind == "sum"]
    for kind, (name, describe) in _KINDS.items():
        seen = next((each for each in sums if type(each.detail[1]) is kind), None)
        if seen and not (kind is str and "[object " in seen.detail[1]):
            yield Hint(name, describe(seen, *seen.detail), seen.stage, seen.line)


def _added_object(seen: Observation, code: str, added: Any) -> str:
    numbers = [name for name, value in added.items() if isinstance(value, int | float)]
    field = f"its field `{numbers[0]}`" if len(numbers) == 1 else "one of its fields"
    return (
        f"A sum gets the object {brief(added, 60)} from `{code}` {seen.place}, and adding an"
        f" object gives text. Add {field} instead."
    )


def _added_text(seen: Observation, code: str, added: Any) -> str:
    where = "there" if seen.stage == "map" else "in map"
    return (
        f"A sum gets the text {brief(added, 40)} from `{code}` {seen.place}, and `+` joins"
        f" text instead of adding it. Convert it {where} with `Number(…)`, and skip what is no"
        " number."
    )


_KINDS = {dict: ("object-sum", _added_object), str: ("text-sum", _added_text)}


def _has_text(node: Node) -> bool:
    """Whether a chain of additions has text written in it."""
    pending = [node]
    while pending and (node := unwrapped(pending.pop())).type not in STRINGS:
        if text_of(node.child_by_field_name("operator")) in ("+", "+="):
            pending += parts(node)
    return node.type in STRINGS


def _can_be_read_twice(target: Node) -> bool:
    named = (each for each in descendants(target) if each.is_named)
    return "\n" not in text_of(target) and all(each.type in _PLAIN_PARTS for each in named)


def _quoted(node: Node) -> str:
    return json.dumps(shortened(" ".join(code_of(node)[:200].split()), 60))
