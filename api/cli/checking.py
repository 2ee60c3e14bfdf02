"""`mapfold check`: findings and hints, for a person or as JSON."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, replace

from mapfold.cli.status import ANSWERED_NO, Status, unless_closed
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.check.checking import check_job
from mapfold.core.insight.check.report import CheckReport, Finding
from mapfold.core.insight.hints.finding import find_hints
from mapfold.core.insight.hints.hint import Hint
from mapfold.core.javascript.notation import brief
from mapfold.core.mapreduce.script.reading import Script, load_script
from mapfold.core.values.extended import to_extended
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch


def check(database: Database, arguments: Namespace, status: Status, watch: Watch) -> int:
    """Return the exit status."""
    script = load_script(arguments.job, watch)
    hints = [_located_hint(each, script) for each in find_hints(database, script.job, watch)]
    try:
        report = check_job(database, script.job, watch, seconds=arguments.seconds)
    except Error as error:
        failure = script.locate(error)
        raise Error(failure.code, "\n".join([failure.message, *map(_hint_line, hints)])) from None
    report = replace(report, findings=tuple(_located(each, script) for each in report.findings))
    status.stop_progress()
    with unless_closed(sys.stdout):  # The status still gives the verdict.
        if arguments.json:
            document = to_extended(_as_document(report, hints))
            print(json.dumps(document, ensure_ascii=False, indent=2))
        else:
            print(*_lines(report, hints), sep="\n")
    return ANSWERED_NO if report.findings else 0


def _moved(text: str, place: Finding | Hint, script: Script) -> tuple[str, int | None]:
    """The text and the line, with that line counted in the job's file."""
    error = script.locate(
        Error(ErrorCode.BadValue, text, {"stage": place.stage, "line": place.line})
    )
    return error.message, error.details["line"] if place.stage in script.first_lines else None


def _located(finding: Finding, script: Script) -> Finding:
    counterexample, line = _moved(finding.counterexample, finding, script)
    return replace(finding, counterexample=counterexample, line=line)


def _located_hint(hint: Hint, script: Script) -> Hint:
    message, line = _moved(hint.message, hint, script)
    return replace(hint, message=message, line=line)


def _as_document(report: CheckReport, hints: list[Hint]) -> Document:
    return {
        "findings": [dict(vars(finding)) for finding in report.findings],
        "hints": [asdict(hint) for hint in hints],
        "tried": report.tried,
        "partial": report.is_partial,
        "triedReduce": report.has_tried_reduce,
        "cutShort": report.was_cut_short,
    }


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
