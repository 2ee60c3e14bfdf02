"""`mapfold check`: findings and hints, for a person or as JSON."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

from mapfold.cli.jobs import chosen_job, steps_of
from mapfold.cli.status import ANSWERED_NO, Status, unless_closed
from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.insight.check.checking import check_job
from mapfold.core.insight.check.report import CheckReport, Finding
from mapfold.core.insight.hints.finding import find_hints
from mapfold.core.insight.hints.hint import Hint
from mapfold.core.javascript.notation import brief
from mapfold.core.javascript.source import SourcePlace
from mapfold.core.jobs.evaluation import lacks_input
from mapfold.core.jobs.script import Step
from mapfold.core.values.extended import to_extended
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch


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
        try:
            report = check_job(database, step.job, watch, seconds=arguments.seconds / len(steps))
        except Error as error:
            failure = step.locate(error)
            message = "\n".join([failure.message, *map(_hint_line, hints)])
            raise Error(failure.code, message) from None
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
        yield _verdict(report)
    yield report.tried
    yield from map(_hint_line, hints)


def _verdict(report: CheckReport) -> str:
    if not report.has_tried_reduce:
        return "Reduce was not checked."
    return "No fault found in the time allowed." if report.was_cut_short else "No fault found."


def _hint_line(hint: Hint) -> str:
    place = f"{hint.stage}, line {hint.line}: " if hint.line else ""
    return f"hint: {'' if place in hint.message else place}{hint.message}"
