"""The stages from a job's input to its rows: unwinding, `$group`, and what finishes each row."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from mapfold.core.javascript.ir.inference import shape_of
from mapfold.core.javascript.ir.terms import Term
from mapfold.core.translate.nulls import as_output
from mapfold.core.translate.writing.accumulators import ORDERED, GroupField
from mapfold.core.translate.writing.grouping import GroupPlanner
from mapfold.core.translate.writing.matching import path_of
from mapfold.core.translate.writing.sharing import name_for
from mapfold.core.translate.writing.stages import StageWriter
from mapfold.core.translate.writing.unwinding import EmitPlan, unwind
from mapfold.core.translate.writing.writer import ExpressionWriter, operand, projected
from mapfold.core.values.types import Document


def stages_of(
    w: ExpressionWriter, emits: EmitPlan, grouping: GroupPlanner, result: Term
) -> list[Document]:
    accumulators, result = grouping.split(result)
    key = grouping.unify(as_output(emits.key, w.style))
    sort_keys = [term for each in accumulators.values() for term, _ in each.order]
    wanted = [key, *sort_keys, *(each.argument for each in accumulators.values())]
    if not any(each.operator in ORDERED for each in accumulators.values()):
        steps = [(item, term[0] if term.op == "reverse" else term) for item, term in emits.steps]
        emits = replace(emits, steps=steps)
    terms = [*wanted, *(term for _, term in emits.steps)]
    read = {part.value for term in terms for part in term.walk() if part.op == "get"}
    out = StageWriter(w, {*shape_of(emits.document).fields, *read})
    unwind(out, emits, wanted, grouping.unify)
    for term in sort_keys:
        if not path_of(out.writer, term):
            out.keep(term, name_for(term))
    group = {name: _accumulator(out.writer, each) for name, each in accumulators.items()}
    if result.op == "var" and group:
        return [
            *out.stages,
            {"$group": {"_id": out.writer.whole(key), "value": group.popitem()[1]}},
        ]
    known = {each.held: f"${name}" for name, each in accumulators.items()} | {grouping.key: "$_id"}
    finish = StageWriter(replace(w, known=known), {"value", *accumulators})
    finish.add({"$group": {"_id": out.writer.whole(key), **group}})
    finish.share([result])
    finish.add({"$project": {"value": projected(finish.writer.whole(result))}})
    return out.stages + finish.stages


def _accumulator(w: ExpressionWriter, accumulator: GroupField) -> Any:
    written = w.whole(accumulator.argument)
    if accumulator.order:
        order = {path_of(w, term): direction for term, direction in accumulator.order}
        return {"$top": {"sortBy": order, "output": written}}
    is_array = operand(written) is not written  # Which an accumulator refuses as its operand.
    return {accumulator.operator: {"$concatArrays": [written]} if is_array else written}
