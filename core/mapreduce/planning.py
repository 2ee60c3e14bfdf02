"""Choosing the fastest way to run a job that provably gives the plain path's answer."""

from __future__ import annotations

from dataclasses import replace

from mapfold.core.javascript.effects.fields import OWN_TEST, DocumentUse
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.program import Program, program_of
from mapfold.core.mapreduce.columnar.planning import paths_for
from mapfold.core.mapreduce.sources import InputSource
from mapfold.core.mapreduce.task import Order, RunPlan
from mapfold.core.store.batches import Fields, extractable, union
from mapfold.core.values.stored import stored_name
from mapfold.core.workers.pool import cores


def plan_run(functions: Functions, source: InputSource) -> RunPlan:
    plan = plan_on_documents(functions, source)
    program = program_of(functions)
    fields = None if plan.adds_fields or plan.omits_missing else plan.fields
    if not plan.fold or not (sample := source.column_sample(fields)):
        return plan
    if program.effects.state:
        return plan if plan.reason else plan.because(program.effects.state)
    if source.is_sorted and plan.order is not Order.IGNORED:
        return plan.because("columns cannot follow the sort")
    if (paths := paths_for(program, plan.fold, fields, sample)) is None:
        return plan.because("map or reduce does something that columns cannot")
    # Joining several workers' results would cost more than one takes over columns.
    plan = replace(
        plan, workers=1, fields=fields, adds_fields=False, omits_missing=False, reason=""
    )
    return replace(plan, columns=paths, reuses_document=plan.reuses_document and fields is not None)


def plan_on_documents(functions: Functions, source: InputSource) -> RunPlan:
    program = program_of(functions)
    effects = program.effects
    workers = min(cores(), source.shares)
    obstacle = source.shares > 1 and (effects.state or source.obstacle)
    use, named = effects.read
    adds_fields = use is DocumentUse.COMPUTES_NAMES and source.can_add_fields
    fields = extractable(named if adds_fields else effects.fields)
    if omits_missing := use is DocumentUse.TESTS_PRESENCE:
        # A stored field of that name would hide the method.
        fields = extractable(named | {OWN_TEST})
    fold, order = program.fold, Order.FOLLOWED
    if source.is_sorted and source.shares > 1 and effects.emits_data and not obstacle:
        fold = fold.in_any_order() if fold else None
        order = Order.IGNORED if fold else Order.RESTORED
    elif source.is_sorted:
        workers = 1
    beside_whole = _fields_beside_whole(program)
    keeps_ends = bool(program.fold and program.fold.sees_only_ends) and not effects.map_catches
    reasons = [
        cores() > 1 and obstacle,
        fields is None and beside_whole is None and "map may use the whole document",
        workers > 1 and not obstacle and _unshared(program),
        bool(program.fold)
        and not (fold or keeps_ends)
        and "reduce depends on the order of the sort",
    ]
    return RunPlan(
        workers=1 if obstacle else workers,
        fields=fields,
        adds_fields=adds_fields and fields is not None,
        omits_missing=omits_missing and fields is not None,
        reuses_document=fields is not None and not (effects.state or omits_missing),
        fields_beside_whole=beside_whole,
        emitted_fields=effects.emitted_fields,
        packs=effects.emits_data,
        order=order,
        keeps_ends=keeps_ends and order is Order.RESTORED,
        keys_are_independent=effects.keys_are_independent,
        fold=fold,
        reason="; ".join(reason for reason in reasons if reason),
    )


def _fields_beside_whole(program: Program) -> Fields:
    """A fold reads its fields from what is emitted, so those are made ready too."""
    effects, folded = program.effects, program.fold.names if program.fold else frozenset[str]()
    names = union(effects.read.named if effects.read.use is DocumentUse.EMITS_IT else None, folded)
    are_plain = all(stored_name(name) == name for name in names or ())
    return names if are_plain and effects.emits_data and not effects.state else None


def _unshared(program: Program) -> str:
    if not program.effects.keys_are_independent:
        return "reduce or finalize may keep state or print, so they run on one core"
    return "" if program.fold else "reduce is not provably a fold, such as a sum"
