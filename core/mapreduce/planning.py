"""Choosing the fastest way to run a job that provably gives the plain path's answer."""

from __future__ import annotations

from mapfold.core.analysis.facts import analyse
from mapfold.core.js.workers import cores
from mapfold.core.mapreduce.task import Functions, Input, Plan
from mapfold.core.query.filters import Filter
from mapfold.core.store.batches import cuttable
from mapfold.core.store.collection import Collection

_BLOCKS_PER_WORKER = 3  # With fewer, joining the workers' results costs more than sharing saves.


def plan_run(functions: Functions, input_: Input, query: Filter, collection: Collection) -> Plan:
    others = [functions.reduce, *filter(None, [functions.finalize])]
    facts = analyse(functions.map, others, functions.variables)
    workers = max(min(cores(), len(collection.blocks) // _BLOCKS_PER_WORKER), 1)
    obstacle = workers > 1 and (facts.state or _obstacle(input_, query))
    fields = cuttable(facts.fields)
    return Plan(
        workers=1 if obstacle else workers,
        fields=fields,
        tracks_integers=facts.emits_stored_objects,
        reason=obstacle or ("map may use the whole document" if fields is None else ""),
    )


def _obstacle(input_: Input, query: Filter) -> str:
    if input_.sort or input_.limit:
        return "sort and limit need all of the input in one place"
    return "the query runs JavaScript, or uses the whole document" if query.fields is None else ""
