"""Where a script's last step is, so that a run can leave out what follows it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct, field
from tree_sitter import Node

from mapfold.core.javascript.input_text import skeleton
from mapfold.core.javascript.nodes import user_of
from mapfold.core.javascript.rewrite import Edit, rewrite, wrap
from mapfold.core.javascript.script.assignments import assignment_at
from mapfold.core.javascript.script.calls import CallSite
from mapfold.core.javascript.script.outline import Outline
from mapfold.core.javascript.script.triggers import Triggers, is_iterated, is_run
from mapfold.core.javascript.syntax import (
    CALLABLES,
    DECLARATIONS,
    FUNCTIONS,
    LOOPS,
    NAMES,
    ancestors,
    descendants,
    last_line_of,
    line_of,
    parts,
    unwrapped,
)


class Ending(Struct, frozen=True):
    """A script up to its last step.

    `text` runs nothing after the last statement that may take a step. No step can follow that of
    `last_call`, or the one with `last_number`, so the run ends there. `lines_left` are never run.
    If the script `is_whole`, it has nothing at all after its last step.
    """

    text: str
    lines_left: list[int] = field(default_factory=list)
    last_call: CallSite | None = None
    last_number: int | None = None
    is_whole: bool = False

    def is_at(self, number: int, call: CallSite | None) -> bool:
        return number == self.last_number or (call is not None and call == self.last_call)


def ending_of(outline: Outline, loaded: Callable[[str], Outline]) -> Ending | None:
    """None unless the text tells. `loaded` gives the outline of a file that `load` names."""
    triggers = Triggers(outline, loaded)
    if not triggers.is_certain or not triggers.within(outline.root):
        return None
    chain = list(_last_triggers(outline, triggers))
    later = later_statements(triggers.within(outline.root)[-1])
    inner = [each for trigger in chain for each in _following(trigger, triggers.is_deferred)]
    # Within a function, the rest cannot just be skipped: its caller may need what it returns.
    stops = [Edit(each.start_byte, each.start_byte, ";$mapfold.quit();") for each in inner]
    text = rewrite(outline.text, [*stops, *_skipping(later)]).code
    call = next((call for call in outline.calls if call.node in chain), None)
    if not call or repeater(call.node) or _shares_a_line(call, outline):
        return Ending(text, lines_of([*later, *inner]))
    rest = outline.text.encode(errors="replace")[call.node.end_byte :].decode()
    is_whole = not call.is_result_used and not skeleton(rest).replace(";", "").strip()
    left = [*later, *inner, *(each for trigger in chain for each in _chained(trigger))]
    return Ending(text, lines_of(left), call, is_whole=is_whole)


def traced_ending(outline: Outline, number: int, lines: list[int]) -> Ending:
    """The ending at a step that proved to be the last, given the lines that led to it.

    In a loop the number of steps may depend on what they write, so the loop runs to its end.
    """
    calls = [node for node in descendants(outline.root) if node.type == "call_expression"]
    chain = [
        min(spanning, key=lambda node: (-line_of(node), -node.end_byte))
        for line in lines
        if (spanning := [node for node in calls if line_of(node) <= line <= last_line_of(node)])
    ]
    is_looping = any(each.type in LOOPS for node in chain for each in ancestors(node))
    is_rooted = chain and not any(each.type in CALLABLES for each in ancestors(chain[-1]))
    later = later_statements(chain[-1]) if is_rooted else []
    if is_looping:
        return Ending(rewrite(outline.text, _skipping(later)).code, lines_of(later))
    inner = [each for node in chain for each in _following(node)]
    return Ending(outline.text, lines_of([*later, *inner]), last_number=number)


def _last_triggers(outline: Outline, triggers: Triggers) -> Iterator[Node]:
    """The trigger that comes last, then the last in the function that it calls, and so on."""
    code = outline.root
    while found := triggers.within(code):
        *earlier, last = found
        if any(triggers.is_deferred(node) for each in earlier for node in (each, *ancestors(each))):
            return
        yield last
        if last.type not in NAMES or repeater(last) or not triggers.is_used_once(last):
            return
        code = outline.assignments.resolve(last)


def repeater(trigger: Node) -> Node | None:
    """The outermost loop or callback around a trigger, within the function that it belongs to."""
    found = None
    for node in (trigger, *ancestors(trigger)):
        if node.type in LOOPS or (node.type in (*CALLABLES, *NAMES) and is_iterated(node)):
            found = node
        elif node.type in CALLABLES and not is_run(node):
            break
    return found


def _following(
    trigger: Node, is_deferred: Callable[[Node], bool] = lambda node: False
) -> Iterator[Node]:
    """The statements that would run after a trigger, or its loop, within its function."""
    loop = repeater(trigger)
    for node in (trigger, *ancestors(trigger)):
        if is_deferred(node) or (node.type in CALLABLES and not is_run(node)):
            return
        loop = None if node == loop else loop
        if not loop and node.parent and node.parent.type == "statement_block":
            yield from _after(node)


def _chained(trigger: Node) -> Iterator[Node]:
    """The methods that are called on a trigger's result, such as `find` or `then`."""
    for node in ancestors(trigger):
        name = node.child_by_field_name("property")
        if name and name.start_byte > trigger.end_byte and user_of(node).type == "call_expression":
            yield name


def later_statements(node: Node) -> list[Node]:
    return _after([node, *ancestors(node)][-2])


def _after(statement: Node) -> list[Node]:
    """The statements after this one in its block, but for those that only define functions."""
    siblings = parts(statement.parent or statement)
    later = (each for each in siblings if each.start_byte >= statement.end_byte)
    return [each for each in later if not _only_defines(each)]


def _only_defines(statement: Node) -> bool:
    is_declaration = statement.type in DECLARATIONS
    assignments = map(assignment_at, parts(statement) if is_declaration else [unwrapped(statement)])
    return all(each and unwrapped(each.value).type in FUNCTIONS for each in assignments)


def _skipping(statements: list[Node]) -> list[Edit]:
    """They stay in the text, since a `var` among them declares its name for the whole script."""
    return [edit for each in statements for edit in wrap(each, ";if (0) {", "}")]


def _shares_a_line(call: CallSite, outline: Outline) -> bool:
    """A step is known only by its line, so it might then be taken for the other call's."""
    return any(each != call and set(each.lines) & set(call.lines) for each in outline.calls)


def lines_of(nodes: Iterable[Node]) -> list[int]:
    return sorted({line for each in nodes for line in range(line_of(each), last_line_of(each) + 1)})
