"""What a pipeline takes for granted about the fields that the job reads."""

from __future__ import annotations

from mapfold.core.javascript.ir.inference import shape_of
from mapfold.core.javascript.ir.terms import Term
from mapfold.core.translate.compiler import Compiled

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


def _source(items: Term) -> Term:
    if items.op in ("filter", "listed", "slice"):
        return _source(items[0])
    return (
        next((each for each in items.args[1:] if each.op == "get"), items)
        if items.op == "cond"
        else items
    )
