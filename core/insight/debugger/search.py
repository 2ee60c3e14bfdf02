"""Searching a job's input for the calls that reach a breakpoint, or that throw."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from bson import Code
from msgspec import Struct, field

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.debugger.breakpoints import Breakpoint, Trigger, triggers_of
from mapfold.core.insight.debugger.debuggee import Debuggee, StageCall
from mapfold.core.insight.debugger.probes import evaluating, probes_at
from mapfold.core.insight.inputs import input_documents, input_size
from mapfold.core.insight.parts import InputPart
from mapfold.core.insight.trial.client import TrialClient
from mapfold.core.insight.trial.turns import mapped_in_turns
from mapfold.core.javascript.effects.summary import Effects, effects_of
from mapfold.core.javascript.rewrite import rewrite
from mapfold.core.values.stored import decode
from mapfold.core.watch import Watch
from mapfold.core.wording import counted
from mapfold.core.workers.pool import cores

MOST_HITS = 500  # Of each stage.

_KEYS_PER_STEP = 2000


class Hit(Struct, frozen=True):
    """A call that was found. `error` says what it threw, if it did."""

    call: StageCall
    error: str | None = None


@dataclass(frozen=True)
class ConditionFault:
    """A condition that threw `count` times, first with `reason` in `call`."""

    breakpoint: Breakpoint
    reason: str
    call: StageCall
    count: int


class Findings(Struct, frozen=True):
    """The first `hits`, in a run's order. By stage, `found` of the `searched` calls are hits."""

    hits: tuple[Hit, ...] = ()
    found: Mapping[str, int] = field(default_factory=dict)
    searched: Mapping[str, int] = field(default_factory=dict)
    faults: tuple[ConditionFault, ...] = ()

    @property
    def summary(self) -> str:
        """Such as "3 of 3,772 documents, 1 of 25 keys in reduce"."""
        stages = [stage for stage, count in self.found.items() if count] or list(self.found)[:2]
        return ", ".join(map(self._share, stages))

    def _share(self, stage: str) -> str:
        found, searched = self.found[stage], self.searched[stage]
        if stage == "map":
            return f"{found:,} of {counted(searched, 'document')}"
        return f"{found:,} of {counted(searched, 'key')}" + (f" in {stage}" if found else "")


def search(
    debuggee: Debuggee,
    breakpoints: Iterable[Breakpoint],
    watch: Watch,
    on_found: Callable[[Findings], object] = lambda findings: None,
) -> Findings:
    """`on_found` gets the findings so far, after each part of the input.

    Keys are searched only if reduce or finalize may reach a breakpoint, or if there is none.
    """
    triggers = triggers_of(debuggee.listing, breakpoints)
    with ExitStack() as stack:
        return _Search(debuggee, triggers, watch, on_found, stack).run()


def first_calls(debuggee: Debuggee, watch: Watch) -> tuple[Hit, ...]:
    """Those of map for the first documents, for when there is nothing to search for."""
    documents = input_documents(debuggee.database, debuggee.job, watch, most=MOST_HITS, fields=())
    return tuple(Hit(StageCall("map", each.get("_id"), at)) for at, each in enumerate(documents))


class _Search:
    def __init__(
        self,
        debuggee: Debuggee,
        triggers: list[Trigger],
        watch: Watch,
        on_found: Callable[[Findings], object],
        stack: ExitStack,
    ) -> None:
        self._debuggee, self._triggers, self._watch = debuggee, triggers, watch
        self._on_found, self._stack = on_found, stack
        later = debuggee.listing.used_by("reduce", "finalize")
        self._has_keys = not triggers or any(each.point.source.code in later for each in triggers)
        self._findings = Findings()

    def run(self) -> Findings:
        self._refuse_faulty_conditions()
        client = self._open()
        self._search_documents(client)
        if self._has_keys:
            client.end_mapping()
            count = client.run("reduce", "keyCount")
            for stage in list(self._debuggee.functions.sources)[1:]:
                for first in range(0, count, _KEYS_PER_STEP):
                    self._watch.progress(stage, first, count)
                    client.run(stage, "callKeys", stage, first, first + _KEYS_PER_STEP)
                    self._note(stage, client)
        return self._findings

    def _refuse_faulty_conditions(self) -> None:
        """QuickJS refuses more than tree-sitter does, and would blame the job's own function."""
        with closing(TrialClient()) as client:
            client.open(self._debuggee.functions, self._watch, "search")
            for each in filter(lambda each: each.condition, self._triggers):
                if reason := client.run("map", "syntaxErrorIn", json.dumps(each.condition)):
                    place = each.breakpoint.place
                    message = f"{place}: the condition {each.condition} has a {reason}"
                    raise Error(ErrorCode.FailedToParse, message)

    def _open(self) -> TrialClient:
        tests = [
            (each.point, f"$mapfold.test({number}, () => ({each.condition or 'true'}))")
            for number, each in enumerate(self._triggers)
        ]
        context = self._debuggee.context("search", probes_at(tests), self._watch)
        client = self._stack.enter_context(context)
        client.run("map", "beginSearch", MOST_HITS, self._has_keys)
        return client

    def _search_documents(self, client: TrialClient) -> None:
        effects = _effects_with(self._debuggee, self._triggers)
        workers = 1 if self._has_keys or effects.documents_share_state else cores()
        total = input_size(self._debuggee.database, self._debuggee.job, self._watch)
        others = (self._open() for _ in range(workers - 1))
        mapping = partial(self._debuggee.mapping, effects=effects)
        with closing(self._debuggee.parts(self._watch, effects)) as parts:
            for part, mapper, _ in mapped_in_turns(parts, mapping, client, others):
                self._note("map", mapper, part)
                self._watch.progress("map", part.end, total)

    def _note(self, stage: str, client: TrialClient, part: InputPart | None = None) -> None:
        def call_at(where: Any) -> StageCall:
            """From a document's position in the part, or else from a key's text."""
            subject = (part.id_at(where), where) if part else (decode(where), None)
            return StageCall(stage, *subject)

        news, old = json.loads(client.run(stage, "takeFindings")), self._findings
        room = max(MOST_HITS - old.found.get(stage, 0), 0)
        faults = {fault.breakpoint: fault for fault in old.faults}
        for number, reason, where, count in news["faults"]:
            owner = self._triggers[number].breakpoint
            fault = faults.get(owner) or ConditionFault(owner, reason, call_at(where), 0)
            faults[owner] = replace(fault, count=fault.count + count)
        self._findings = Findings(
            (*old.hits, *(Hit(call_at(where), error) for where, error in news["hits"][:room])),
            {**old.found, stage: old.found.get(stage, 0) + news["found"]},
            {**old.searched, stage: old.searched.get(stage, 0) + news["searched"]},
            tuple(faults.values()),
        )
        self._on_found(self._findings)


def _effects_with(debuggee: Debuggee, triggers: list[Trigger]) -> Effects:
    """The effects of the job with its conditions written into it."""
    if not (conditional := [each for each in triggers if each.condition]):
        return debuggee.effects
    functions = debuggee.functions
    stages: dict[str, Any] = {}
    variables = dict(functions.variables)
    for source in debuggee.listing.sources:
        own = [each for each in conditional if each.point.source.code == source.code]
        edits = [
            edit for each in own for edit in evaluating(each.point, f"void ({each.condition})")
        ]
        text = rewrite(source.code, edits).code.removeprefix("0, ")
        if own and source.is_stage:
            stages[source.name] = text
        elif own and source.name == source.owner:  # Nothing is proved of one within an object.
            variables[source.name] = Code(text)
    return effects_of(replace(functions, variables=variables, **stages))
