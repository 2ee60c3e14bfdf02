"""`mapfold check`: findings and hints, for a person or as JSON."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from mapfold.cli.jobs import chosen_job, steps_of
from mapfold.cli.status import ANSWERED_NO, Status, unless_closed
from mapfold.core.causes.cause import Cause
from mapfold.core.causes.scan import scan_job
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.check.checking import check_job
from mapfold.core.insight.check.report import CheckReport, Finding
from mapfold.core.insight.hints.finding import find_hints
from mapfold.core.insight.hints.hint import Hint
from mapfold.core.javascript.notation import brief
from mapfold.core.javascript.source import SourcePlace
from mapfold.core.jobs.evaluation import lacks_input
from mapfold.core.jobs.script import Step
from mapfold.core.values.extended import to_extended
from mapfold.core.values.types import MISSING, Document
from mapfold.core.watch import Watch

# The rows take a whole run and a replay, which `--seconds` is not meant for.
_SCAN_TIMES_LONGER = 6


@dataclass(frozen=True)
class _ValueHint(Hint):
    """An odd value in the rows. `document` is the `_id` that caused it, if one did."""

    document: Any = None


def check(database: Database, arguments: Namespace, status: Status, watch: Watch) -> int:
    """Return the exit status."""
    steps = steps_of(database, chosen_job(database, arguments, status).script, watch)
    hints: list[Hint] = []
    reports: list[CheckReport] = []
    for step in steps:
        label = step.label
        if lacks_input(database, step, steps, watch):
            status.say(f"{label} is not checked: an earlier step has yet to write its input")
            continue
        hints += [_located_hint(each, step) for each in find_hints(database, step.job, watch)]
        seconds = arguments.seconds / len(steps)
        try:
            report = check_job(database, step.job, watch, seconds=seconds)
            odd, obstacle = _value_hints(database, step, steps, watch, seconds * _SCAN_TIMES_LONGER)
        except Error as error:
            failure = step.locate(error)
            message = "\n".join([failure.message, *map(_hint_line, hints)])
            raise Error(failure.code, message) from None
        if obstacle:
            tried = f"{report.tried} The rows were not searched for odd values: {obstacle}."
            report = replace(report, tried=tried, was_cut_short=True)
        # Steps that pass an odd value on all lead to the one that made it.
        told = {
            (each.line, each.kind) for each in hints if isinstance(each, _ValueHint) and each.line
        }
        hints += [each for each in odd if (each.line, each.kind) not in told]
        findings = tuple(_located(each, step) for each in report.findings)
        tried = f"{label}: {report.tried}" if len(steps) > 1 else report.tried
        reports.append(replace(report, findings=findings, tried=tried))
    report = reduce(_joined, reports)
    status.stop_progress()
    with unless_closed(sys.stdout):  # The status still gives the verdict.
        if arguments.json:
            document = to_extended(_as_document(report, hints))
            print(json.dumps(document, ensure_ascii=False, indent=2))
        else:
            print(*_lines(report, hints), sep="\n")
    return ANSWERED_NO if report.findings else 0


def _value_hints(
    database: Database, step: Step, steps: list[Step], watch: Watch, seconds: float
) -> tuple[list[_ValueHint], str]:
    """With what kept the search from finishing, if anything. A job that fails raises its error."""
    try:
        scan = scan_job(database, step, steps, watch.within(seconds * 1000))
    except Error as error:
        watch.check()
        if error.code == ErrorCode.JSInterpreterFailure:
            raise
        return [], "time ran out" if error.code == ErrorCode.MaxTimeMSExpired else error.message
    return [_value_hint(cause, count) for cause, count in scan.causes], ""


def _value_hint(cause: Cause, count: int) -> _ValueHint:
    stage, line = cause.call.stage if cause.call else None, _own_line(cause.place)
    document = None if cause.document is MISSING else cause.document
    return _ValueHint(cause.hint_kind, cause.summary(count), stage, line, document=document)


def _joined(first: CheckReport, second: CheckReport) -> CheckReport:
    return replace(
        first,
        findings=first.findings + second.findings,
        tried=f"{first.tried}\n{second.tried}",
        is_partial=first.is_partial or second.is_partial,
        has_tried_reduce=first.has_tried_reduce or second.has_tried_reduce,
        was_cut_short=first.was_cut_short or second.was_cut_short,
    )


def _located(finding: Finding, step: Step) -> Finding:
    text, place = step.moved(finding.counterexample, finding.stage, finding.line)
    return replace(finding, counterexample=text, line=_own_line(place))


def _located_hint(hint: Hint, step: Step) -> Hint:
    message, place = step.moved(hint.message, hint.stage, hint.line)
    if place and place.file and str(place) not in message:
        message = f"{hint.stage}, {place}: {message}"
    return replace(hint, message=message, line=_own_line(place))


def _own_line(place: SourcePlace | None) -> int | None:
    return place.line if place and not place.file else None


def _as_document(report: CheckReport, hints: list[Hint]) -> Document:
    return {
        "findings": [_public(finding) for finding in report.findings],
        "hints": [_public(hint) for hint in hints],
        "tried": report.tried,
        "partial": report.is_partial,
        "triedReduce": report.has_tried_reduce,
        "cutShort": report.was_cut_short,
    }


def _public(found: Finding | Hint) -> Document:
    """Without what only the window has a use for."""
    return {name: v for name, v in vars(found).items() if name not in ("fix", "ways", "culprit")}


def _lines(report: CheckReport, hints: list[Hint]) -> Iterator[str]:
    for finding in report.findings:
        yield f"{finding.kind}: {finding.summary}"
        yield f"  key:      {brief(finding.key)}"
        yield f"  example:  {finding.counterexample}"
        yield f"  cure:     {finding.cure}"
    if not report.findings:
        yield _verdict(report, hints)
    yield from map(_hint_line, sorted(hints, key=lambda hint: not isinstance(hint, _ValueHint)))
    yield report.tried


def _verdict(report: CheckReport, hints: list[Hint]) -> str:
    if any(isinstance(hint, _ValueHint) for hint in hints):
        return "The rows have odd values; the hints say where they come from."
    if not report.has_tried_reduce:
        return "Reduce was not checked."
    return "No fault found in the time allowed." if report.was_cut_short else "No fault found."


def _hint_line(hint: Hint) -> str:
    if isinstance(hint, _ValueHint):  # It cites its own lines.
        return f"hint: {hint.message}"
    place = f"{hint.stage}, line {hint.line}: " if hint.line else ""
    return f"hint: {'' if place in hint.message else place}{hint.message}"
