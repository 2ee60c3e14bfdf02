"""Choosing the fastest way to run a job that provably gives the plain path's answer."""

from __future__ import annotations

from mapfold.core.analysis.facts import analyse
from mapfold.core.js.workers import cores
from mapfold.core.mapreduce.sources import Source
from mapfold.core.mapreduce.task import Functions, Plan
from mapfold.core.store.batches import cuttable


def plan_run(functions: Functions, source: Source) -> Plan:
    others = [functions.reduce, *filter(None, [functions.finalize])]
    facts = analyse(functions.map, others, functions.variables)
    workers = min(cores(), source.shares)
    obstacle = workers > 1 and (facts.state or source.obstacle)
    fields = cuttable(facts.fields)
    return Plan(
        workers=1 if obstacle else workers,
        fields=fields,
        tracks_integers=facts.emits_stored_objects,
        reason=obstacle or ("map may use the whole document" if fields is None else ""),
    )
