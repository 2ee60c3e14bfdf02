"""A summary as a map/reduce script, where that gives the same rows."""

from __future__ import annotations

from collections.abc import Iterator

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.builders.comparisons import is_test
from mapfold.core.insight.builders.elements import clauses_in
from mapfold.core.insight.schema.aliases import aliased_fields
from mapfold.core.javascript.literal import parse_document
from mapfold.core.javascript.script.calls import STAGES
from mapfold.core.javascript.script.writing import document_code, named_database, write_script
from mapfold.core.jobs.script import Script
from mapfold.core.namespace import Namespace
from mapfold.core.summaries.census import Census
from mapfold.core.summaries.choices import Summary
from mapfold.core.summaries.inputs import arrays_entered, by_arrays, readings_of
from mapfold.core.summaries.jobs.writing import build_job
from mapfold.core.summaries.keys import DATE_PARTS, ENTRY_PARTS, PARTS
from mapfold.core.summaries.measures import SHARES, needed_types
from mapfold.core.summaries.querying import enclosing, matching_elements


def job_script(summary: Summary, source: Namespace, census: Census) -> Script:
    """Raises `Error`, with the reason, unless the job has the summary's groups and numbers."""
    exact = {
        path for path, found in census.fields.items() if found.types.keys() & {"long", "decimal"}
    }
    if obstacle := next(_obstacles(summary, census, exact), ""):
        raise Error(ErrorCode.BadValue, f"The map/reduce job could not {obstacle}.")
    query = parse_document(summary.query)
    job = build_job(list(summary.keys), list(summary.measures), summary.arrays, exact, query)
    functions = {stage: text for stage in STAGES if (text := getattr(job, stage))}
    options = {"query": document_code(summary.query)} if query else {}
    options["out"] = "{inline: 1}"
    text = write_script(summary.collection, functions, options, named_database(source))
    return Script(text, connection=source.connection)


def _obstacles(summary: Summary, census: Census, exact: set[str]) -> Iterator[str]:
    readings = readings_of([*summary.keys, *summary.measures])
    if any(summary.join_of(each.path) for each in readings):
        yield "join another collection"
    if aliased_fields([each.path for each in readings]):
        yield "read a field whose name has a dot or starts with $"
    if summary.pivot or summary.filters or summary.top:
        yield "drop groups or turn them into columns"
    if any(measure.kind in SHARES for measure in summary.measures):
        yield "see the total of all its groups"
    for end in summary.ends:
        yield f"take the {end.side} of {end.array} as the summary does"
    for each in summary.conversions:
        yield f"convert {each.path} as the summary does"
    for key in summary.keys:
        is_fractional = len(key.bounds) == 1 and not float(key.bounds[0]).is_integer()
        has_no_code = key.part in DATE_PARTS and not DATE_PARTS[key.part].code
        is_inexact = key.part == "ranges" and (is_fractional or key.path in exact)
        if has_no_code or is_inexact or key.part in ENTRY_PARTS:
            yield f"group by the {PARTS[key.part]} of {key.path} as the summary does"
    for measure in summary.measures:
        paths = {path for path, _ in needed_types(measure)}
        if measure.type == "string":
            yield "order text as the summary does"
        if paths & exact and (measure.formula or measure.kind == "median"):
            yield "work that out exactly for long integers or decimals"
    for path, found in census.fields.items():
        if found.types.keys() & {"NaN", "array"}:
            yield f"treat the NaN or the arrays in {path} as the summary does"
    if any(each.part == "size" and each.path in _entered(summary) for each in readings):
        yield "both count and enter the same array"
    if _may_lose_groups(summary):
        yield "leave out a group in which no one element meets all the conditions"


def _entered(summary: Summary) -> tuple[str, ...]:
    return arrays_entered(summary, [*summary.keys, *summary.measures])


def _may_lose_groups(summary: Summary) -> bool:
    """A job has a row for a group with no element to measure, where the pipeline may have none."""
    of_keys = arrays_entered(summary, summary.keys)
    tested = [a for a in _entered(summary) if a not in of_keys and matching_elements(summary, a)]
    if of_keys in by_arrays(summary) or not tested:
        return False
    clauses = list(clauses_in(parse_document(summary.query)))
    tests = [test for name, test in clauses if name.startswith("$") or any(enclosing(tested, name))]
    # A document that passes a single test has an element that does.
    return len(tests) != 1 or type(tests[0]) is list or (is_test(tests[0]) and len(tests[0]) > 1)
