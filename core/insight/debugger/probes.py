"""The edits that make a job's code report to resources/js/trial/debugger. No line moves."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct
from tree_sitter import Node

from mapfold.core.insight.debugger.listing import Listing, PointKind, StopPoint, directives
from mapfold.core.javascript.rewrite import Edit, wrap
from mapfold.core.javascript.runtime.instrumentation import before_statement
from mapfold.core.javascript.syntax import child, code_end, descendants, parts, text_of

# Code that this function is given sees what a statement in its place sees.
_READER = "($code) => eval($code)"
_ENTER = "const $frame = $mapfold.enter();"
_FIRST = -(2**38)  # The rank of an insertion that comes before any statement's own.


class Probes(Struct, frozen=True):
    """An `Instrumentation` that has its edits ready, by the code that they are for."""

    edits: Mapping[str, list[Edit]]

    def __call__(self, node: Node) -> list[Edit]:
        return self.edits.get(text_of(node), []) if node.type == "program" else []


def probes_at(expressions: Iterable[tuple[StopPoint, str]]) -> Probes:
    """Probes that evaluate an expression at each of these points, and do nothing else."""
    edits: dict[str, list[Edit]] = defaultdict(list)
    for point, expression in expressions:
        edits[text_of(point.source.root)] += evaluating(point, expression)
    return Probes(dict(edits))


def probes_throughout(listing: Listing, *, reads_variables: bool) -> Probes:
    """Probes at every point, and those that keep track of the call stack.

    No body is put in a `try`, which would change the scope of the functions declared in it.
    """
    edits: dict[str, list[Edit]] = defaultdict(list)
    for point in listing.points:
        arguments = f"$frame, {point.number}, {_READER if reads_variables else 'null'}"
        edits[text_of(point.source.root)] += _reporting(point, arguments)
    for source in {point.source for point in listing.points}:
        edits[text_of(source.root)] += _around_finally_blocks(source.root)
    return Probes(dict(edits))


def evaluating(point: StopPoint, expression: str) -> list[Edit]:
    """The edits that evaluate `expression`, which starts with a name, on reaching a point."""
    if point.kind is PointKind.STATEMENT:
        return before_statement(point.node, f"{expression};")
    if point.kind is PointKind.END:
        return [_at_end(point.node, f";{expression}")]
    if point.node.type == "empty_statement":  # The test that `for (;;)` leaves out.
        return wrap(point.node, f"({expression}, true)")
    return wrap(point.node, f"({expression}, (", "))")


def _reporting(point: StopPoint, arguments: str) -> Iterator[Edit]:
    node, leave = point.node, f" $mapfold.leave({arguments}"
    if point.kind is PointKind.END:
        start = max([node.start_byte + 1, *map(code_end, directives(node))])
        yield Edit(start, start, f";{_ENTER}", _FIRST)
        yield _at_end(node, f";{leave})")
    elif point.kind is not PointKind.RETURN:
        yield from evaluating(point, f"$mapfold.at({arguments})")
    elif node.type != "return_statement":
        yield from wrap(node, f"{{{_ENTER} return{leave}, (", "))}")
    elif value := parts(node):
        yield from wrap(value[0], f"{leave}, (", "))")
    else:
        keyword = node.children[0]
        yield Edit(keyword.start_byte, keyword.end_byte, f"return{leave})")


def _around_finally_blocks(root: Node) -> Iterator[Edit]:
    """After such a block, a return or a throw goes on from where it began."""
    for node in descendants(root):
        if node.type == "finally_clause":
            block = child(node, "body")
            start = block.start_byte + 1
            yield Edit(start, start, "const $unwinding = $mapfold.unwinding();", _FIRST)
            yield _at_end(block, ";$mapfold.resume($unwinding)")


def _at_end(block: Node, text: str) -> Edit:
    brace = code_end(block) - 1
    return Edit(brace, brace, text)
