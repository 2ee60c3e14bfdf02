"""`replace` and `replaceAll`, with text, a `$1` template or a function to put in."""

from __future__ import annotations

import re
from collections.abc import Callable

from mapfold.core.javascript.ir.operations import OBJECT, STRING
from mapfold.core.javascript.ir.patterns import group_count, portable
from mapfold.core.javascript.ir.reading import guards
from mapfold.core.javascript.ir.reading.machine import SymbolicMachine
from mapfold.core.javascript.ir.refusal import NoRuleError
from mapfold.core.javascript.ir.rules.building import coalesce, get, make
from mapfold.core.javascript.ir.shapes import Shape, array_of, of_kind
from mapfold.core.javascript.ir.terms import BLANK, ZERO, Term, const, is_text, variable

_REFERENCE = re.compile(r"(\$(?:\d\d?|[&`'$<]))")
_TEXT = of_kind("string")
_MATCH = Shape(
    OBJECT,
    {"match": _TEXT, "idx": of_kind("number"), "captures": array_of(_TEXT | of_kind("undefined"))},
)


def replaced(
    machine: SymbolicMachine,
    values: list[Term],
    call: Callable[[Term, list[Term]], Term],
    *,
    everywhere: bool,
) -> Term:
    """`values` are the text, what to find and what to put in. `call` calls a function."""
    text, old, new = values
    guards.require_kind(machine, text, STRING)
    if old.op != "regex":
        if new.op == "function" or (is_text(new) and _REFERENCE.search(new.value)):
            raise NoRuleError("replace() with a function or $& needs a regular expression to find")
        machine.require(False)
        return make("replace", text, old, make("text", new), value=everywhere)
    found = variable("found", _MATCH)
    count = group_count(old.value[0])
    groups = [make("index", get(found, "captures"), const(at)) for at in range(count)]
    machine.require(bool(portable(*old.value)) and ("g" in old.value[1] or not everywhere))
    if is_text(new):
        pieces = [_piece(each, text, found, groups) for each in _REFERENCE.split(new.value)]
        return make("replace_matches", text, found, old, make("concat_text", *pieces))
    machine.require(False)  # Computed text may hold a `$1`, and a function may throw.
    if new.op == "function":
        before = dict(machine.store)
        new = call(new, [get(found, "match"), *groups, get(found, "idx"), text])
        if machine.store != before:
            raise NoRuleError("a function for replace() that changes variables is not supported")
    return make("replace_matches", text, found, old, make("text", new))


def _piece(piece: str, text: Term, found: Term, groups: list[Term]) -> Term:
    if not _REFERENCE.fullmatch(piece):
        return const(piece)
    match, start = get(found, "match"), get(found, "idx")
    if piece == "$<":
        raise NoRuleError("a named group in replace() is not supported; write $1")
    if piece == "$`":
        return make("substring", text, ZERO, start)
    if piece == "$'":
        return make("substring", text, make("add", start, make("length", match)))
    if piece in ("$$", "$&"):
        return match if piece == "$&" else const("$")
    for end in (3, 2):  # $12 is the twelfth group if there is one, and else the first and a 2.
        if 0 < (number := int(piece[1:end])) <= len(groups):
            return make("concat_text", coalesce(groups[number - 1], BLANK), const(piece[end:]))
    return const(piece)
