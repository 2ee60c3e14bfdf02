"""Rules that propose a mended job from its text. A check must confirm what they propose.

Each but `_added_objects` is meant to leave the rows of a plain run as they are.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from msgspec import Struct
from tree_sitter import Node

from mapfold.core.insight.quick_fixes.code import (
    ELEMENT,
    VALUES,
    JobCode,
    UnreadableError,
    destination,
    editable,
    fields_of,
    replacement,
    value_of,
)
from mapfold.core.javascript.nodes import method_of, parameters, receiver_of
from mapfold.core.javascript.rewrite import Edit, rewritten_node, wrap
from mapfold.core.javascript.syntax import (
    FUNCTIONS,
    ancestors,
    child,
    code_of,
    descendants,
    parts,
    text_of,
)
from mapfold.core.mapreduce.job import Job

_CHOICES = ("if_statement", "ternary_expression", "switch_statement", "throw_statement")
_ARITHMETIC = ("+", "+=", "-", "-=", "*", "*=")
_TOTALS = ("Array.sum", "Array.avg", "Array.max", "Array.min")

_Step = tuple[Job, str] | None  # The edited job, and the edit in words.


class Proposal(Struct, frozen=True):
    """A mended `job`, which should give the rows of `intended`. `advice` says what changed."""

    job: Job
    intended: Job
    advice: str


def propose(job: Job) -> Proposal | None:
    intended, sentences = job, []
    for rule in _RULES:
        with suppress(UnreadableError):
            if step := rule(JobCode(job)):
                job, sentence = step
                sentences.append(sentence)
                intended = job if rule is _added_objects else intended
    return Proposal(job, intended, " ".join(sentences)) if sentences else None


def _added_objects(code: JobCode) -> _Step:
    """`total += values[i]`, where the values are objects."""
    fields, uses = code.emitted_fields or [], _whole_uses(code)
    meant = {fields[0] if len(fields) == 1 else destination(use) for use in uses}
    if len(meant) != 1 or (field := meant.pop()) not in fields:
        return None
    edits = [_field_use(code, use, field) for use in uses]
    advice = f"Each value is an object, so write `{edits[0].text}` for `{code_of(uses[0])}`."
    return code.edited(in_reduce=edits), advice


def _mean(code: JobCode) -> _Step:
    """A reduce that returns the mean of plain numbers."""
    values, result = re.escape(code.values), next(iter(code.returned), None)
    is_mean = re.fullmatch(rf"Array\.avg\({values}\)|.+/\s*{values}\.length", text_of(result))
    if not (result and is_mean) or code.emitted_fields != [] or len(code.returned) > 1:
        return None
    totals = ", ".join(f"{name}: {_sum_of(code, name)}" for name in ("sum", "count"))
    body = child(code.reduce, "body")
    others = set(code.uses(VALUES)) - {child(n, "object") for n in code.uses((*VALUES, "length"))}
    if result != body and others and others <= set(descendants(result)):
        edit = replacement(result, f"{{{totals}}}")
    elif any(node.type in _CHOICES for node in descendants(body)):
        return None  # It may leave out values, in a way that the first documents do not show.
    else:
        edit = replacement(body, f"{{\n  return {{{totals}}};\n}}")
    emits = [each for value in code.emitted for each in wrap(value, "{sum: ", ", count: 1}")]
    advice = (
        "A mean of means is not the mean. Emit `{sum: …, count: 1}`, add up both fields in reduce,"
        " and return `value.sum / value.count` from finalize."
    )
    return replace(code.edited(emits, [edit]), finalize=_dividing(code.job.finalize)), advice


def _counting(code: JobCode) -> _Step:
    """`values.length`, or one for each value, in place of the counts that the values carry."""
    lengths = [node for node in code.uses((*VALUES, "length")) if not _is_condition(node)]
    steps = [node for node in descendants(code.reduce) if _adds_one(node)]
    counters = {node: each for node in steps if (each := _element_at(node, code))}
    if not (lengths or counters) or (fields := code.emitted_fields) is None:
        return None
    emits, field = list[Edit](), None
    is_one = [all(text_of(value_of(fields_of(v)[f])) == "1" for v in code.emitted) for f in fields]
    if any(is_one):
        field = fields[is_one.index(True)]
    elif fields:
        field = destination(lengths[0] if lengths else next(iter(counters)).named_children[0])
        if field in fields or field not in (code.returned_fields or ()):
            return None
        emits = [edit for v in code.emitted for edit in wrap(parts(v)[-1], "", f", {field}: 1")]
    elif {text_of(value) for value in code.emitted} != {"1"}:
        return None
    edits = [replacement(node, _sum_of(code, field)) for node in lengths]
    for node, element in counters.items():
        amount = f"{element}.{field}" if field else element
        edits.append(replacement(node, f"{text_of(parts(node)[0])} += {amount}"))
    advice = (
        "A value may stand for many, so add up the counts that the values carry: write"
        f" `{edits[0].text}` for `{code_of([*lengths, *counters][0])}`"
    )
    return code.edited(emits, edits), advice + (f", and emit `{field}: 1`." if emits else ".")


def _bare_emits(code: JobCode) -> _Step:
    """Map emits a number, and reduce returns it in an object."""
    if code.emitted_fields != [] or len(fields := code.returned_fields or []) != 1:
        return None
    [field], uses = fields, _whole_uses(code)
    emits = [edit for value in code.emitted for edit in wrap(value, f"{{{field}: ", "}")]
    advice = f"Emit `{{{field}: …}}`, as reduce returns, and have reduce read each `{field}`."
    edits = [_field_use(code, use, field) for use in uses]
    return (code.edited(emits, edits), advice) if uses else None


def _bare_results(code: JobCode) -> _Step:
    """Map emits a number in an object, and reduce returns it bare."""
    if code.returned_fields != [] or len(fields := code.emitted_fields or []) != 1:
        return None
    if not (uses := code.uses((*ELEMENT, fields[0]))):
        return None
    emits = [replacement(each, code_of(value_of(parts(each)[0]))) for each in code.emitted]
    edits = [replacement(use, code_of(child(use, "object"))) for use in uses]
    advice = (
        f"Emit the value of `{fields[0]}` alone, as reduce returns it, and write"
        f" `{edits[0].text}` for `{code_of(uses[0])}`."
    )
    return code.edited(emits, edits), advice


def _renamed_fields(code: JobCode) -> _Step:
    """Reduce returns what map emits, under other names. Those of the rows stay."""
    emitted, returned = code.emitted_fields or [], code.returned_fields or []
    old, new = ([n for n in a if n not in b] for a, b in [(emitted, returned), (returned, emitted)])
    uses = {name: code.uses((*ELEMENT, name)) for name in old}
    names = {n: to for n in old for use in uses[n] if (to := destination(use)) and to in new}
    if len(old) == len(new) == 1:
        names = {old[0]: new[0]}
    if not old or len(names) < len(old) or sorted(names.values()) != sorted(new):
        return None
    emits = [
        replacement(member, f"{names[name]}: {code_of(value_of(member))}")
        for value in code.emitted
        for name, member in fields_of(value).items()
        if name in names
    ]
    edits = [
        replacement(use, f"{code_of(child(use, 'object'))}.{names[name]}")
        for name in old
        for use in uses[name]
    ]
    listed = " and ".join(f"`{name}` to `{names[name]}`" for name in old)
    advice = (
        f"Map must emit the fields that reduce returns: rename {listed}, in `emit` and where reduce"
        " reads its values."
    )
    return code.edited(emits, edits), advice


_RULES: tuple[Callable[[JobCode], _Step], ...] = (
    *(_added_objects, _mean, _counting),
    *(_bare_emits, _bare_results, _renamed_fields),
)


def _whole_uses(code: JobCode) -> list[Node]:
    """Where reduce calculates with a value, or with all of them, as if with numbers."""
    operands = [node for node in code.uses(ELEMENT) if _operator(node.parent) in _ARITHMETIC]
    calls = {node: node.parent and node.parent.parent for node in code.uses(VALUES)}
    return operands + [
        node
        for node, call in calls.items()
        if call and text_of(call.child_by_field_name("function")) in _TOTALS
    ]


def _field_use(code: JobCode, use: Node, field: str) -> Edit:
    is_all = code.reads.path_of(use) == VALUES
    return replacement(use, code_of(use) + (f".map(v => v.{field})" if is_all else f".{field}"))


def _sum_of(code: JobCode, field: str | None) -> str:
    return f"Array.sum({code.values}{f'.map(v => v.{field})' if field else ''})"


def _dividing(finalize: str) -> str:
    """A finalize that takes the mean first."""
    if not finalize.strip():
        return "function (key, value) { return value.sum / value.count; }"
    function = editable(finalize)
    body, names = child(function, "body"), parameters(function)
    if body.type != "statement_block" or len(names) != 2 or not parts(body):
        raise UnreadableError
    value, first = text_of(names[1]), parts(body)[0]
    gap = "\n" + " " * first.start_point[1] if first.start_point[0] > body.start_point[0] else " "
    return rewritten_node(function, wrap(first, f"{value} = {value}.sum / {value}.count;{gap}"))


def _operator(node: Node | None) -> str:
    return text_of(node.child_by_field_name("operator")) if node else ""


def _is_condition(node: Node) -> bool:
    """Whether it bounds a loop, chooses a branch or picks a value, and is no part of the result."""
    return any(
        inner in (outer.child_by_field_name(name) for name in ("condition", "index", "initializer"))
        for inner, outer in zip([node, *ancestors(node)], ancestors(node), strict=False)
    )


def _adds_one(node: Node) -> bool:
    is_statement = bool(node.parent and node.parent.type == "expression_statement")
    amount = text_of(node.child_by_field_name("right"))
    return is_statement and (_operator(node), amount) in (("++", ""), ("+=", "1"))


def _element_at(node: Node, code: JobCode) -> str | None:
    """The code for the current value, in the loop over the values that holds `node`."""
    for outer in ancestors(node):
        if outer.type == "for_in_statement" and text_of(child(outer, "right")) == code.values:
            name = text_of(child(outer, "left"))
            return name if _operator(outer) == "of" else f"{code.values}[{name}]"
        if outer.type == "for_statement":
            bound = rf"([\w$]+)\s*<\s*{re.escape(code.values)}\.length;?"
            found = re.fullmatch(bound, text_of(outer.child_by_field_name("condition")))
            return f"{code.values}[{found[1]}]" if found else None
        if outer.type in FUNCTIONS:
            call, names = outer.parent and outer.parent.parent, parameters(outer)
            looped = receiver_of(call) if call and method_of(call) == "forEach" else None
            return text_of(names[0]) if names and text_of(looped) == code.values else None
    return None
