"""Choosing the fastest way to run a job that provably gives the plain path's answer."""

from __future__ import annotations

from dataclasses import replace

from mapfold.core.analysis.facts import Facts, analyse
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
    fold = facts.fold
    if fold and functions.skip_single_values:
        fold = replace(fold, keeps_first=True)
    reasons = [
        obstacle,
        fields is None and "map may use the whole document",
        workers > 1 and not obstacle and _unshared(facts),
    ]
    return Plan(
        workers=1 if obstacle else workers,
        fields=fields,
        tracks_integers=facts.emits_stored_objects,
        keys_are_independent=facts.keys_are_independent,
        fold=fold,
        reason="; ".join(reason for reason in reasons if reason),
    )


def _unshared(facts: Facts) -> str:
    if not facts.keys_are_independent:
        return "reduce or finalize may keep state or print, so they run on one core"
    return "" if facts.fold else "the job is not provably a sum, minimum or maximum"
