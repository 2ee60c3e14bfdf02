"""What a pipeline takes for granted about the fields that the job reads."""

from __future__ import annotations

from collections.abc import Iterable

from mapfold.core.javascript.ir.inference import shape_of
from mapfold.core.javascript.ir.refusal import Untranslatable
from mapfold.core.javascript.ir.terms import Term
from mapfold.core.translate.compiler import Compiled
from mapfold.core.translate.gaps import PlantedGaps
from mapfold.core.translate.parameters import ScriptStep

_TRY = "the try is taken to fail only at a throw, or where it reads from a missing value."
_THROW = "the throw is left out, so the pipeline goes on where the job would stop."
_UNREACHED = "code that no document reaches is left out"
_WORDS = {
    "string": "text",
    "undefined": "missing",
    "null": "null",
    "array": "an array",
    "object": "an object",
    "objectId": "an ObjectId",
}


def kinds_note(compiled: Compiled) -> list[str]:
    paths: dict[Term, str] = {compiled.document: ""}
    kinds: dict[str, frozenset[str]] = {}

    def visit(term: Term) -> None:
        for arg in term.args:
            visit(arg)
            if term.bound and arg is term[0] and (source := _source(arg)) in paths:
                paths[term[1]] = paths[source]
        if term.op == "get" and term[0] in paths:
            paths[term] = f"{paths[term[0]]}.{term.value}".removeprefix(".")
            kinds[paths[term]] = shape_of(term).kinds

    visit(compiled.emitted)
    described = [
        f"{path} is " + " or ".join(_WORDS.get(kind, f"a {kind}") for kind in sorted(found))
        for path, found in kinds.items()
    ]
    if not described:
        return []
    return [f"Written for data in which {'; '.join(described)}. Other types may give other rows."]


def path_notes(
    compiled: Compiled, left_out: Iterable[Untranslatable], step: ScriptStep | None
) -> list[str]:
    """What is assumed of the paths that the job's code takes."""
    notes = {
        where[:3]: (where, text)
        for usage in compiled.usages
        for places, text in ((usage.tries, _TRY), (usage.throws, _THROW))
        for where in places
    }
    for each in left_out:
        notes[each.where[:3]] = each.where, f"{_UNREACHED} ({each.details['reason']})."
    texts = [(f"In {at.stage}, line {at.line}, {text}", at) for at, text in notes.values()]
    return [step.moved(text, at.stage, at.line)[0] if step else text for text, at in texts]


def gaps_notes(gaps: PlantedGaps) -> list[str]:
    notes = ["Also compared on copies of documents in which each field is missing or null."]
    fatal = "; ".join(map(str, gaps.fatal))
    return notes + [f"The job itself fails, so nothing is promised, where {fatal}."] * bool(fatal)


def _source(items: Term) -> Term:
    if items.op in ("filter", "listed", "slice"):
        return _source(items[0])
    return (
        next((each for each in items.args[1:] if each.op == "get"), items)
        if items.op == "cond"
        else items
    )
