"""Joins a hint to the failure or the odd value that it explains, so that both are one entry."""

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
_ABOUT_A_NAME = ("missing-field", "absent-field", "scope")


def merged(problems: Iterable[Problem]) -> list[Problem]:
    """The hint becomes the other's advice, and brings its fix along."""
    listed = list(problems)
    for hint in [each for each in listed if each.severity == "hint"]:
        if symptom := next((each for each in listed if _explains(hint, each)), None):
            advice = f"{symptom.advice}\n{hint.message}".strip()
            actions = (*hint.actions, *symptom.actions)
            listed[listed.index(symptom)] = replace(symptom, advice=advice, actions=actions)
            listed.remove(hint)
    return listed


def _explains(hint: Problem, other: Problem) -> bool:
    # A missing `return` is hinted at the last statement, and shows at the function's end.
    is_together = (
        hint.stage == other.stage if hint.kind == "no-return" else hint.place == other.place
    )
    is_beside = hint.place and is_together and other.step in (hint.step, None)
    if not is_beside or other.severity == "hint":
        return False
    if hint.kind in _ABOUT_A_NAME and (quoted := re.search(r"`([^`]+)`", hint.message)):
        name = re.escape(quoted[1])
        blame = rf"no field [`']{name}[`']|(?<![\w.$]){name}`? is (undefined|not defined)"
        return bool(re.search(blame, other.message))
    return _SYMPTOMS.get(hint.kind) == other.kind
