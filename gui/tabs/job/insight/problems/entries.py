"""Errors, findings and hints as entries of the Problems list, with the script's lines."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.check.report import Finding
from mapfold.core.insight.hints.hint import Hint
from mapfold.core.insight.preview.focus import AtDocument, AtKey, Focus
from mapfold.core.insight.quick_fixes.fix import QuickFix
from mapfold.core.jobs.script import Step
from mapfold.gui.tabs.job.insight.context import JobContext
from mapfold.gui.tabs.job.insight.problems.problem import Problem, ProblemAction

_FAULTS = {
    "state": "Calls share state",
    "shape": "Map and reduce disagree",
    "re-reduce": "Partial results change the row",
    "order": "Order changes the row",
    "single-value": "A lone value changes the row",
}
_HINTS = {
    "missing-field": "No such field",
    "absent-field": "No such field",
    "no-return": "No result",
    "scope": "Not defined",
    "precision": "Lost digits",
    "portability": "Not on a server",
    "this": "Not the document",
    "object-sum": "An object in a sum",
    "text-sum": "Text in a sum",
}


class ProblemFactory:
    """Makes problems. `apply` is given a step's number and the fix that the user has chosen."""

    def __init__(self, context: JobContext, apply: Callable[[int, QuickFix], object]) -> None:
        self._context, self._apply = context, apply

    def error(self, title: str, error: Error, number: int | None = None) -> Problem:
        """The error is already located in the script."""
        details = error.details
        number = details.get("step", number)
        looks: list[ProblemAction] = []
        if "_id" in details:
            looks = [self._look("document", AtDocument(details["_id"]), number)]
        elif "key" in details:
            looks = [self._look("key", AtKey(details["key"]), number)]
        if looks:
            debug = partial(self._context.debug, error)
            looks.insert(0, ProblemAction("Open in the debugger", debug, subject=repr(details)))
        steps = self._context.document.steps
        if error.code == ErrorCode.CommandNotSupportedOnView and number is not None:
            fix = QuickFix("Map the view here", option=("runOn", '"client"'))
            looks += [
                each for step in steps[number : number + 1] for each in self._fixes(step, fix)
            ]
        message = "\n".join(line.strip() for line in error.message.split("\n"))
        place = details.get("place")
        return Problem("error", title, message, place, actions=tuple(looks), step=number)

    def unscoped(self, step: Step, names: list[str]) -> Problem:
        listed = ", ".join(f"`{name}`" for name in names)
        message = (
            f"The job uses {listed}, which `scope` lacks. A job's functions cannot see the script "
            "around them."
        )
        fixes = tuple(self._fixes(step, QuickFix("Add to scope", scope=tuple(names))))
        place = step.place_of_part("scope")
        return Problem("warning", "Not in scope", message, place, actions=fixes, step=step.number)

    def finding(self, step: Step, finding: Finding) -> Problem:
        def moved(text: str) -> str:
            return step.moved(text, finding.stage, finding.line)[0]

        look = self._look("key", AtKey(finding.key), step.number)
        return Problem(
            "error",
            _FAULTS[finding.kind],
            finding.summary,
            step.place_of_part(finding.stage or finding.culprit, finding.line),
            tuple(way._replace(result=moved(way.result)) for way in finding.ways),
            finding.cure,
            actions=(*self._fixes(step, finding.fix), look),
            step=step.number,
            kind=finding.kind,
        )

    def hint(self, step: Step, hint: Hint) -> Problem:
        return Problem(
            "hint",
            _HINTS.get(hint.kind, "Hint"),
            step.moved(hint.message, hint.stage, hint.line)[0],
            step.place_of_part(hint.stage, hint.line),
            actions=tuple(self._fixes(step, hint.fix)),
            step=step.number,
            kind=hint.kind,
            stage=hint.stage,
        )

    def _fixes(self, step: Step, fix: QuickFix | None) -> Iterator[ProblemAction]:
        if fix and step.call and (fix.scope or fix.of_script(step.outlines[""], step.call)):
            yield ProblemAction(fix.label, partial(self._apply, step.number, fix), True, repr(fix))

    def _look(self, noun: str, focus: Focus, number: int | None) -> ProblemAction:
        preview = partial(self._context.preview, focus, number)
        return ProblemAction(f"Preview this {noun}", preview, subject=repr(focus))
