"""All the hints for a job, from its text and a bounded look at its data."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from typing import TypeVar

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.insight.check.checking import confirmed_fix
from mapfold.core.insight.hints.callbacks import misplaced_this
from mapfold.core.insight.hints.code import parse_functions
from mapfold.core.insight.hints.evidence import Evidence, observe
from mapfold.core.insight.hints.fields import missing_fields, unknown_option_fields
from mapfold.core.insight.hints.forms import absent_fields
from mapfold.core.insight.hints.hint import Hint
from mapfold.core.insight.hints.portability import unportable_code, unportable_settings
from mapfold.core.insight.hints.returns import forgotten_returns
from mapfold.core.insight.hints.scope import outer_variables, undefined_in
from mapfold.core.insight.hints.sums import bad_sums, watch_sums
from mapfold.core.insight.hints.values import lost_digits
from mapfold.core.insight.inputs import (
    as_read_only,
    functions_with,
    input_documents,
    stored_variables,
)
from mapfold.core.insight.page import InputPage
from mapfold.core.javascript.effects.paths import Reads
from mapfold.core.mapreduce.job import Job
from mapfold.core.watch import Watch

_SAMPLE_DOCUMENTS = 1000
_SAMPLE_CHARACTERS = 1_000_000
_SAMPLE_MILLISECONDS = 700
_SEARCH_MILLISECONDS = 400
_NO_DOCUMENTS = InputPage(0, [], [], True)

T = TypeVar("T")


def find_hints(database: Database, job: Job, watch: Watch) -> list[Hint]:
    """The job's hints. This raises only on Stop; a part of the job that fails gives fewer."""

    def attempt(action: Callable[[], T]) -> T | None:
        with suppress(Error):
            return action()
        watch.check()
        return None

    written, job = job, attempt(lambda: as_read_only(job)) or job
    scope = attempt(lambda: job.document("scope"))
    stored = attempt(lambda: stored_variables(database, job, watch)) or {}
    variables = stored | (scope or {})
    functions = parse_functions(job, scope or {})
    reads = next((Reads(each.node) for each in functions if each.stage == "map"), None)
    page = _sample(database, job, watch)
    documents, hints = page.documents, list[Hint]()
    if reads and documents:
        is_whole = not (page.has_more or job.limit or job.query.strip())
        limited = watch.within(_SEARCH_MILLISECONDS)
        fields = missing_fields(database, job, reads, documents, is_whole, limited)
        hints += attempt(lambda: list(fields)) or []
    if page is not _NO_DOCUMENTS:
        unknown = unknown_option_fields(
            database, job, documents, watch.within(_SEARCH_MILLISECONDS)
        )
        hints += attempt(lambda: list(unknown)) or []
    runnable = attempt(lambda: functions_with(job, stored))
    evidence = observe(runnable, documents, watch_sums, watch) if runnable else Evidence()
    if scope is not None:
        undefined = (hint for failure in evidence.failures for hint in undefined_in(failure))
        outer: dict[str | None, Hint] = {}
        for hint in (*outer_variables(functions, variables), *undefined):
            outer.setdefault(hint.variable, hint)
        hints += outer.values()
    hints += forgotten_returns(functions, evidence)
    hints += misplaced_this(functions, variables)
    hints += absent_fields(functions, evidence)
    hints += (_with_fix(database, written, hint, watch) for hint in bad_sums(evidence))
    hints += lost_digits(evidence, reads)
    hints += unportable_code(functions, variables)
    query = attempt(lambda: job.document("query")) or {}
    hints += unportable_settings(written, query, attempt(lambda: written.document("options")) or {})
    distinct: dict[object, Hint] = {}
    for hint in hints:
        distinct.setdefault((hint.message, hint.stage), hint)
    return list(distinct.values())


def _with_fix(database: Database, job: Job, hint: Hint, watch: Watch) -> Hint:
    """Adding the right field alone may leave a reduce that cannot take its own result back."""
    is_fixable = (hint.kind, hint.stage) == ("object-sum", "reduce")
    if is_fixable and (fix := confirmed_fix(database, job, watch)):
        finding = hint.message.rpartition(" Add ")[0]
        return replace(hint, message=f"{finding} {fix.advice}", fix=fix)
    return hint


def _sample(database: Database, job: Job, watch: Watch) -> InputPage:
    """The input's first documents; or any of them, if sorting takes too long."""
    sorts = bool(job.sort.strip()) and not job.limit
    for each in (job, replace(job, sort="")) if sorts else (job,):
        limited = watch.within(_SAMPLE_MILLISECONDS / (1 + sorts))
        rows = input_documents(database, each, limited, most=_SAMPLE_DOCUMENTS + 1)
        with suppress(Error), closing(rows):
            return InputPage.of(rows, 0, _SAMPLE_DOCUMENTS, _SAMPLE_CHARACTERS)
        watch.check()
    return _NO_DOCUMENTS
