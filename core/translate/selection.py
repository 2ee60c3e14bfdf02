"""The stages that stand for a job's query, sort and limit."""

from __future__ import annotations

from collections.abc import Iterator

from mapfold.core.javascript.ir.refusal import SourceLine, Untranslatable
from mapfold.core.translate.parameters import ScriptStep, as_written
from mapfold.core.translate.writing.accumulators import ORDERED
from mapfold.core.values.paths import names_within
from mapfold.core.values.types import Document

_SCRIPTED = ("$where", "$function", "$accumulator")
_TIES = "Documents that tie in the sort may come in another order on a server."


def refuse_scripts(command: Document) -> None:
    for name in names_within(command.get("query")):
        if name in _SCRIPTED:
            raise Untranslatable(SourceLine("query"), f"{name} is JavaScript; write it as a query")
    if "collation" in command:
        raise Untranslatable(SourceLine("collation"), "a collation has no translation")


def selections(
    command: Document, later: list[Document], step: ScriptStep | None
) -> Iterator[tuple[list[Document], list[str]]]:
    """The ways to select the input, best first, each with its notes."""
    sort = command.get("sort")
    query, limit = (command.get(n) and as_written(step, n, command[n]) for n in ("query", "limit"))

    def stages(order: Document | None) -> list[Document]:
        parts = {"$match": query, "$sort": order, "$limit": limit}
        return [{name: part} for name, part in parts.items() if part]

    groups = [stage["$group"] for stage in later if "$group" in stage]
    shows_order = limit or any(name in ORDERED for name in names_within(groups))
    if not sort or "_id" in sort or not shows_order:
        yield stages(sort if shows_order else None), []
        return
    # A server's $sort is not stable. Documents are mostly stored in the order of their _id.
    yield stages(sort | {"_id": 1}), []
    yield stages(sort), [_TIES]
