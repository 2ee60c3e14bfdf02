"""Fields that reduce or finalize reads from a value, and that no value has."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tree_sitter import Node

from mapfold.core.insight.hints.code import ParsedFunction
from mapfold.core.insight.hints.evidence import Evidence
from mapfold.core.insight.hints.fields import nearest
from mapfold.core.insight.hints.hint import Hint
from mapfold.core.insight.quick_fixes.code import replacement
from mapfold.core.insight.quick_fixes.fix import QuickFix
from mapfold.core.javascript.builtins import INHERITED
from mapfold.core.javascript.effects.emits import key_field
from mapfold.core.javascript.effects.paths import Reads, values_at
from mapfold.core.javascript.names import assignment_targets
from mapfold.core.javascript.nodes import key_name, member_name, parameters
from mapfold.core.javascript.notation import brief
from mapfold.core.javascript.rewrite import rewritten_node
from mapfold.core.javascript.scopes import Path
from mapfold.core.javascript.syntax import code_of, descendants, text_of

_START: Path = ("input",)


def absent_fields(functions: list[ParsedFunction], evidence: Evidence) -> Iterator[Hint]:
    """Values of differing forms, as in a tally, give no hint: a later one may have the field."""
    emitted = {name for each in evidence.emitted if type(each) is dict for name in each}
    written = {name for each in functions for name in _written(each, emitted)}
    key = next((key_field(each.text) for each in functions if each.stage == "map"), None)
    for function in functions:
        if function.stage == "reduce":
            inputs, subject = [evidence.emitted], "map never emits"
        elif function.stage == "finalize":
            inputs, subject = evidence.reduced, "reduce never returns"
        else:
            continue
        reads = Reads(function.node, parameter=1, start=_START).all
        for path, node in {read.path: read.node for read in reversed(reads)}.items():
            name = str(path[-1])
            owners = [found for each in inputs for found in values_at(each, path[1:-1])]
            if name in written or name in INHERITED or not _all_lack(owners, name):
                continue
            message = f"`{code_of(node)}` is undefined: {subject} a field `{name}`."
            uses = [read.node for read in reads if read.path == path]
            is_key = name == key and function.stage == "finalize" and len(path) == 2
            advice, fix = _as_key(function, uses) if is_key else (_instead(name, owners), None)
            yield function.hint("absent-field", f"{message} {advice}", node, fix=fix)


def _written(function: ParsedFunction, emitted: set[str]) -> Iterator[str]:
    """The fields that this function may put into a value, though the trial did not see it."""
    if function.stage == "finalize":
        return
    targets = [n for n in assignment_targets(function.node) if n.child_by_field_name("object")]
    names = [member_name(node) for node in targets]
    for node in descendants(function.node):
        if node.type == "shorthand_property_identifier":
            names.append(text_of(node))
        elif node.type == "pair" and (key := node.child_by_field_name("key")):
            names.append(key_name(key))
    yield from (n for n in names if n and not (function.stage == "map" and n in emitted))


def _all_lack(owners: list[Any], name: str) -> bool:
    if owners and all(type(each) is dict for each in owners):
        return len({frozenset(each) for each in owners}) == 1 and name not in owners[0]
    return bool(owners) and all(type(each) in (int, float) for each in owners)


def _instead(name: str, owners: list[Any]) -> str:
    if type(owners[0]) is not dict:
        return f"The value is a number, such as {brief(owners[0])}, so use it as it is."
    near = nearest(name, owners)
    return f"Did you mean `{near}`?" if near else f"The value is like {brief(owners[0], 80)}."


def _as_key(function: ParsedFunction, uses: list[Node]) -> tuple[str, QuickFix | None]:
    """Map emits that field of the document as the key."""
    parameter = parameters(function.node)[0]
    key = text_of(parameter)
    advice = f"That is the key, so write `{key}`."
    variables = {each for each in function.names.values() if each.name == key}
    is_plain = len(variables) == 1 and all(use.child_by_field_name("object") for use in uses)
    is_changed = key in map(text_of, assignment_targets(function.node))
    if not is_plain or is_changed or code_of(function.node) != function.text:
        return advice, None
    new = rewritten_node(function.node, [replacement(n, key) for n in uses])
    return advice, QuickFix("Use the key", (("finalize", function.text, new),))
