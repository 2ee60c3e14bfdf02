"""The reply of `explain` as one tree of stages, whichever of its many layouts it has."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct, field

from mapfold.core.values.types import Document

SHARD = "SHARD"

_INPUTS = ("inputStage", "outerStage", "innerStage", "thenStage", "elseStage")
_FIGURES = {
    "returned": ("nReturned",),
    "keys": ("keysExamined", "totalKeysExamined"),
    "documents": ("docsExamined", "totalDocsExamined"),
    "milliseconds": ("executionTimeMillisEstimate", "executionTimeMillis"),
}


class PlanStage(Struct, frozen=True):
    """One stage under MongoDB's `name`, with what the reply says of it in `facts`.

    `figures` has those of "returned", "keys", "documents" and "milliseconds" that were measured.
    The time includes that of its `inputs`.
    """

    name: str
    facts: Document = field(default_factory=dict)
    inputs: tuple[PlanStage, ...] = ()
    figures: dict[str, int] = field(default_factory=dict)

    def walk(self) -> Iterator[PlanStage]:
        yield self
        for each in self.inputs:
            yield from each.walk()


def stages_in(reply: Document) -> PlanStage:
    """The last stage, which leads to the others."""
    if "queryPlanner" in reply:
        measured = reply.get("executionStats", {}).get("executionStages", {})
        return _winning(reply["queryPlanner"], measured)
    if "stages" in reply:
        return _pipeline(reply["stages"], ())
    if "shards" in reply:
        shards = tuple(_shard(name, stages_in(part)) for name, part in reply["shards"].items())
        merging = (reply.get("splitPipeline") or {}).get("mergerPart", [])
        merge = PlanStage("SHARD_MERGE" if shards[1:] else "SINGLE_SHARD", inputs=shards)
        return _pipeline([each for each in merging if "$mergeCursors" not in each], (merge,))
    return PlanStage("UNKNOWN")


def _pipeline(stages: list[Document], inputs: tuple[PlanStage, ...]) -> PlanStage:
    for stage in stages:
        name, operand = next(iter(stage.items()))
        if type(operand) is dict and "queryPlanner" in operand:
            inputs = (stages_in(operand),)
        else:
            inputs = (PlanStage(name, {"operand": operand}, inputs, _figures(stage)),)
    return inputs[0] if inputs else PlanStage("UNKNOWN")


def _winning(planner: Document, measured: Document) -> PlanStage:
    plan = planner["winningPlan"]
    source = {"namespace": planner["namespace"]} if "namespace" in planner else {}
    if "queryPlan" in plan:
        return _slot_based(plan["queryPlan"] | source, list(_descendants(measured)))
    return _classic(plan | source, measured)


def _classic(plan: Document, measured: Document) -> PlanStage:
    """A run has the stages of its plan, and may have more, such as each ring of a `$near`."""
    if "shards" in plan:
        runs = {run["shardName"]: run["executionStages"] for run in measured.get("shards", [])}
        inputs = tuple(
            _shard(each["shardName"], _winning(each, runs.get(each["shardName"], {})))
            for each in plan["shards"]
        )
        return PlanStage(plan["stage"], plan, inputs, _outcome(measured))
    facts = plan | measured
    inputs = tuple(_classic(each, each if measured else {}) for each in _inputs(facts))
    return PlanStage(facts["stage"], facts, inputs, _figures(measured))


def _slot_based(plan: Document, steps: list[Document]) -> PlanStage:
    """The slot-based engine runs each stage as several `steps`, of which the first is on top."""
    own = [step for step in steps if step.get("planNodeId") == plan.get("planNodeId")]
    figures = _outcome(own[0]) if own else {}
    if keys := [step["keysExamined"] for step in own if "keysExamined" in step]:
        figures["keys"] = sum(keys)
    if reads := [step["numReads"] for step in own if step["stage"] in ("scan", "seek")]:
        figures["documents"] = sum(reads)
    inputs = tuple(_slot_based(each, steps) for each in _inputs(plan))
    return PlanStage(plan["stage"], plan, inputs, figures)


def _shard(name: str, stage: PlanStage) -> PlanStage:
    return PlanStage(SHARD, {"shardName": name}, (stage,))


def _inputs(stage: Document) -> list[Document]:
    return [*(stage[name] for name in _INPUTS if name in stage), *stage.get("inputStages", [])]


def _descendants(stage: Document) -> Iterator[Document]:
    yield from filter(None, [stage])
    for each in _inputs(stage):
        yield from _descendants(each)


def _outcome(stage: Document) -> dict[str, int]:
    """The figures without what was examined, which other stages answer for."""
    return {name: n for name, n in _figures(stage).items() if name in ("returned", "milliseconds")}


def _figures(stage: Document) -> dict[str, int]:
    return {
        figure: int(stage[name])
        for figure, names in _FIGURES.items()
        for name in reversed(names)
        if name in stage
    }
