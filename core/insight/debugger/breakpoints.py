"""Breakpoints, and the points at which they stop."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec import Struct
from tree_sitter import Node

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.debugger.listing import (
    Listing,
    PointKind,
    Source,
    StopPoint,
    names_within,
)
from mapfold.core.insight.debugger.scopes import declared_at
from mapfold.core.javascript.names import assignment_targets
from mapfold.core.javascript.source import SourcePlace
from mapfold.core.javascript.syntax import (
    child,
    descendants,
    last_line_of,
    line_of,
    parse,
    parts,
    text_of,
    unwrapped,
)

_IN_PARENTHESES, _ASSIGNMENT = "parenthesized_expression", "assignment_expression"
_CALLS = ("call_expression", "new_expression", "delete")


class Breakpoint(Struct, frozen=True):
    """A line to stop at, if the JavaScript expression `condition` is empty or holds there."""

    place: SourcePlace
    condition: str = ""


class Trigger(Struct, frozen=True):
    """One of a breakpoint's points, with its condition on one line."""

    breakpoint: Breakpoint
    point: StopPoint
    condition: str


def triggers_of(listing: Listing, breakpoints: Iterable[Breakpoint]) -> list[Trigger]:
    """A breakpoint outside the job's functions has none. A faulty condition is an error."""
    triggers = []
    for each in breakpoints:
        if not (points := points_at(listing, each.place)):
            continue
        try:
            condition = checked_condition(each.condition)
        except Error as error:
            raise Error(error.code, f"{each.place}: {error}") from None
        triggers += [Trigger(each, point, condition) for point in _able_to_test(points, condition)]
    return triggers


def checked_condition(text: str) -> str:
    """A condition on one line, without comments."""
    text = text.strip().removesuffix(";")
    if not text:
        return ""
    root = parse(f"({text}\n)")
    statements = parts(root)
    if root.has_error or [each.children[0].type for each in statements] != [_IN_PARENTHESES]:
        raise Error(ErrorCode.FailedToParse, f"the condition {text} has a syntax error")
    if assignment_targets(root):
        advice = "; to compare, write ===" if unwrapped(statements[0]).type == _ASSIGNMENT else ""
        raise Error(ErrorCode.BadValue, f"the condition {text} changes a variable{advice}")
    for comment in (node for node in descendants(root) if node.type == "comment"):
        text = text.replace(text_of(comment), " ")
    return " ".join(text.splitlines())


def calls_anything(condition: str) -> bool:
    return any(node.type in _CALLS for node in descendants(parse(f"({condition})")))


def points_at(listing: Listing, place: SourcePlace) -> list[StopPoint]:
    """A line's points; or else those of the statement that it continues, or of the next one."""
    around = [
        point
        for point in listing.points
        if point.kind is not PointKind.RETURN and _spans(point.source, point.function, place)
    ]
    if not around:
        return []
    if not any(point.place == place for point in around):
        innermost = max(around, key=lambda point: point.function.start_byte).function
        own = [point for point in around if point.function == innermost]
        continued = [point.place for point in own if _continues(point, place)]
        later = [point.place for point in own if point.place > place]
        place = max(continued) if continued else min(later or [own[-1].place])
    points = [point for point in around if point.place == place]
    return [point for point in points if not point.leaves] or points


def _spans(source: Source, node: Node, place: SourcePlace) -> bool:
    is_within = source.place(line_of(node)) <= place <= source.place(last_line_of(node))
    return is_within and source.start.file == place.file


def _continues(point: StopPoint, place: SourcePlace) -> bool:
    """Whether the line is a later one of a simple statement, or of a compound one's head."""
    node = point.node
    if point.leaves or not _spans(point.source, node, place):
        return False
    if node.type == "if_statement":
        return place <= point.source.place(line_of(child(node, "consequence")))
    body = node.child_by_field_name("body")
    return not body or place <= point.source.place(line_of(body))


def _able_to_test(points: list[StopPoint], condition: str) -> list[StopPoint]:
    """In `list.forEach((x) => …)`, only the callback can test a condition on `x`."""
    names = names_within(parse(f"({condition})")) if condition else frozenset()
    known = [len(names & declared_at(point).keys()) for point in points]
    return [point for point, count in zip(points, known, strict=True) if count == max(known)]
