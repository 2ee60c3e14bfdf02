"""Making loops count their turns, so that an endless one ends by a count and not by the clock."""

from __future__ import annotations

from mapfold.core.values.syntax import descendants, parse

_LOOPS = frozenset({"for_statement", "for_in_statement", "while_statement", "do_statement"})
_OPEN, _CLOSE = b"{$turn$();", b"}"  # resources/js/check_calls.js has the function.


def with_counted_turns(code: str) -> str:
    """Every line stays where it was."""
    root = parse(code)
    if root.has_error:
        return code
    loops = (node for node in descendants(root) if node.type in _LOOPS)
    bodies = filter(None, (loop.child_by_field_name("body") for loop in loops))
    marks = [
        mark for body in bodies for mark in [(body.start_byte, _OPEN), (body.end_byte, _CLOSE)]
    ]
    text, pieces, done = code.encode(errors="replace"), [], 0
    for position, mark in sorted(marks):
        pieces += [text[done:position], mark]
        done = position
    return b"".join([*pieces, text[done:]]).decode()
