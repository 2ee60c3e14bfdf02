"""What an editor shows of a moment: values beside lines, and the expression under the pointer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from mapfold.core.insight.debugger.listing import StopPoint
from mapfold.core.insight.debugger.recording import RecordedVariable, Recording
from mapfold.core.insight.debugger.scopes import VariableScope
from mapfold.core.javascript.source import SourcePlace
from mapfold.core.javascript.syntax import (
    CALLABLES,
    MEMBERS,
    NAMES,
    ancestors,
    descendants,
    line_of,
    parse,
    text_of,
)

_MAY_ACT = ("call_expression", "new_expression", "update_expression", "assignment_expression")


class Hovered(NamedTuple):
    """An expression, and how far down the stack the function that holds it is."""

    expression: str
    level: int


def variables_by_line(
    point: StopPoint, variables: Iterable[RecordedVariable]
) -> dict[int, list[RecordedVariable]]:
    """Each variable beside the last line so far that names it, and an outcome on the point's.

    Arrays and objects take much room, so they go beside the first such line, after other values.
    """
    lines: dict[str, list[int]] = defaultdict(list)
    for node in _own_names(point.function):
        if (line := point.source.place(line_of(node)).line) <= point.place.line:
            lines[text_of(node)].append(line)
    found: dict[int, list[RecordedVariable]] = defaultdict(list)
    for each in sorted(
        variables, key=lambda it: it.scope is not VariableScope.OUTCOME and _is_large(it)
    ):
        is_worth_room = each.value.kind not in ("function", "uninitialized")
        if each.scope is VariableScope.OUTCOME:
            found[point.place.line].append(each)
        elif (
            each.name in lines
            and is_worth_room
            and not (_is_large(each) and each.scope is VariableScope.GLOBAL)
        ):
            found[lines[each.name][0 if _is_large(each) else -1]].append(each)
    return dict(found)


def hovered(recording: Recording, moment: int, text: str, file: str, offset: int) -> Hovered | None:
    """What to evaluate for a character of a file: a name, or a chain of members that ends there.

    A name in a function that is not running has no value.
    """
    start = len(text[:offset].encode(errors="replace"))
    node = parse(text).descendant_for_byte_range(start, start + 1)
    if not node or not node.parent:
        return None
    if node.type in ("property_identifier", "[", "]") and node.parent.type in MEMBERS:
        node = node.parent
    elif node.type not in (*NAMES, "this"):
        return None
    if any(part.type.endswith(_MAY_ACT) for part in descendants(node)):
        return None
    holder = next((each for each in ancestors(node) if each.type in CALLABLES), None)
    if not holder:
        return Hovered(text_of(node), 0)
    first = SourcePlace(line_of(holder), file)
    for level, each in enumerate(recording.stack(moment)):
        point = recording.point(each)
        around = (point.function, *ancestors(point.function))
        if any(_is_same(function, point, holder, first) for function in around):
            return Hovered(text_of(node), level)
    return None


def _is_large(variable: RecordedVariable) -> bool:
    return variable.value.kind in ("array", "object")


def _is_same(function: Node, point: StopPoint, written: Node, first: SourcePlace) -> bool:
    """The job has its own copy of each function, which may have lost the comments after it."""
    if function.type not in CALLABLES or point.source.place(line_of(function)) != first:
        return False
    own, other = (text_of(each.child_by_field_name("body")) for each in (function, written))
    return own.startswith(other) or other.startswith(own)


def _own_names(function: Node) -> Iterator[Node]:
    pending = list(reversed(function.children))
    while pending:
        node = pending.pop()
        if node.type in NAMES:
            yield node
        elif node.type not in CALLABLES:
            pending += reversed(node.children)
