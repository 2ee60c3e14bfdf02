"""The line that most likely makes a pipeline's rows differ from the job's."""

from __future__ import annotations

from typing import Any

from mapfold.core.javascript.ir.refusal import SourceLine, Untranslatable
from mapfold.core.javascript.ir.terms import Term
from mapfold.core.javascript.notation import brief
from mapfold.core.translate.comparison import RowDifference
from mapfold.core.translate.compiler import Compiled
from mapfold.core.values.equivalence import Path
from mapfold.core.values.types import MISSING

# Where JavaScript and MongoDB part most often, likeliest first.
_SUSPECTS = (
    *("case", "compare", "date", "pieces", "matches", "match", "test", "replace", "fixed"),
    *("replace_matches", "search", "json"),
    *("rounded", "parse", "substring", "to_string", "concat_text", "length", "sort", "union", "eq"),
)


def refusal_of(difference: RowDifference, compiled: Compiled, context: str) -> Untranslatable:
    values = {"job": difference.job, "pipeline": difference.pipeline}
    job, pipeline = (_shown(each, difference.path) for each in values.values())
    field = f" in {'.'.join(map(str, difference.path))}" if difference.path else ""
    if any(each is MISSING for each in values.values()):
        where = likeliest("map", compiled.key, compiled.emitted)
    else:
        result, value = (_part(each, difference) for each in (compiled.result, compiled.value))
        where = likeliest("reduce", result, value, compiled.emitted)
    sides = f"the job gives {job}{field}, but a pipeline gives {pipeline}"
    reason = f"for the key {brief(difference.key)} {sides}"
    present = {side: each for side, each in values.items() if each is not MISSING}
    return Untranslatable(where, context + reason, key=difference.key, **present)


def likeliest(stage: str, *terms: Term) -> SourceLine:
    lines = [[part for part in term.walk() if part.where] for term in terms]
    for parts in lines:
        for op in _SUSPECTS:
            for part in parts:
                if part.op == op and part.where:
                    return part.where
    return next((part.where for parts in lines for part in parts if part.where), SourceLine(stage))


def _shown(value: Any, path: Path) -> str:
    if value is MISSING:
        return "no row"
    for name in path:
        value = value.get(name, MISSING) if type(value) is dict else value[name]
    return brief(value)


def _part(term: Term, difference: RowDifference) -> Term:
    for name in difference.path:
        if term.op == "object" and name in term.fields:
            term = term.fields[str(name)]
    return term
