"""Joins the entries that tell of one mistake: a hint, and the failure or odd values it explains."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from mapfold.gui.tabs.job.insight.problems.problem import Problem

_SYMPTOMS = {  # By the hint's kind.
    "no-return": "undefined",
    "object-sum": "object-text",
    "text-sum": "glued-text",
}
_ABOUT_A_NAME = ("missing-field", "absent-field", "scope", "this")
_CONSEQUENCES = {  # In the same step's reduce, by the kind of the entry that says what to do.
    "shape": ("object-text", "nan"),
    "glued-text": ("order", "re-reduce", "single-value"),
}


def merged(problems: Iterable[Problem]) -> list[Problem]:
    """The hint becomes its first symptom's advice, and brings its fix along."""
    listed = list(problems)
    for hint in [each for each in listed if each.severity == "hint"]:
        if symptoms := [each for each in listed if _explains(hint, each)]:
            first, *others = symptoms
            advice = f"{first.advice}\n{hint.message}".strip()
            actions = (*hint.actions, *first.actions)
            listed[listed.index(first)] = replace(first, advice=advice, actions=actions)
            # One that has advice by now also shows another mistake.
            for each in (hint, *(other for other in others if not other.advice)):
                listed.remove(each)
    return [each for each in listed if not any(_leads_to(cause, each) for cause in listed)]


def _are_comparable(one: Problem, other: Problem) -> bool:
    return other.step in (one.step, None) and one.is_stale == other.is_stale


def _explains(hint: Problem, other: Problem) -> bool:
    if other.severity == "hint" or not _are_comparable(hint, other):
        return False
    is_beside = hint.place == other.place
    if hint.kind in _ABOUT_A_NAME and (quoted := re.search(r"`([^`]+)`", hint.message)):
        name = re.escape(quoted[1])
        # A field is missing wherever its value is used, but a variable's name may be reused.
        if hint.kind.endswith("-field") and re.search(rf"no field [`']{name}[`']", other.message):
            return True
        blame = rf"(?<![\w.$]){name}`? is (undefined|not defined)"
        if hint.kind == "this":
            blame += "|of undefined"
        return is_beside and bool(re.search(blame, other.message))
    # A missing `return` is hinted at the last statement, and shows at the function's end.
    is_together = hint.stage == other.stage if hint.kind == "no-return" else is_beside
    return is_together and _SYMPTOMS.get(hint.kind) == other.kind


def _leads_to(cause: Problem, other: Problem) -> bool:
    is_known = other.kind in _CONSEQUENCES.get(cause.kind, ())
    return is_known and "reduce" in (cause.stage, other.stage) and _are_comparable(cause, other)
