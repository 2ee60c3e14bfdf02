"""Asking why one cell is odd, through the steps of a script."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from mapfold.core.causes.cause import Cause, OddCell
from mapfold.core.causes.replay import ReplayedValue, replay
from mapfold.core.causes.wording import cause_from
from mapfold.core.database import Database
from mapfold.core.insight.debugger.debuggee import Debuggee
from mapfold.core.javascript.source import SourcePlace
from mapfold.core.jobs.execution import request_of
from mapfold.core.jobs.script import Step
from mapfold.core.watch import Watch


class CauseFinder:
    """Follows the odd values of one step. `steps` are the script's, whose output it may read."""

    def __init__(self, database: Database, step: Step, steps: Sequence[Step], watch: Watch) -> None:
        self._database, self._step, self._steps, self._watch = database, step, steps, watch
        self.debuggee = Debuggee(database, step.job, watch, step.start_of)

    def find(self, cell: OddCell) -> Cause:
        """The cause of a cell, from the input as it is now."""
        replayed = replay(self.debuggee, [cell.key], self._watch, cell.path)
        if (value := replayed.at(cell.path)) and value.kind == cell.kind:
            return self.in_earlier_steps(self.cause_of(value))
        return self.unrepeated(cell, is_emitted=bool(replayed.key_count))

    def cause_of(self, value: ReplayedValue) -> Cause:
        cell, number = OddCell(value.key, value.path, value.kind), self._step.number
        if not value.provenance:
            return Cause(cell, "It comes from code that cannot be followed.", number)
        return cause_from(cell, value.provenance, number, self._place)

    def unrepeated(self, cell: OddCell, *, is_emitted: bool = True) -> Cause:
        """For a value that the job does not make again."""
        request = request_of(self._step.job, self._database)
        mode, target = request.out.mode, request.target and request.target.collection
        if mode in ("merge", "reduce") and not is_emitted:
            reason = (
                f"No document emits this key now. `out: {mode}` kept the row that `{target}` held"
                " before, and the trail ends there."
            )
        elif mode == "reduce":
            reason = (
                "This run's documents alone do not give it. `out: reduce` combined their result"
                f" with the row that `{target}` held before, and the trail ends there."
            )
        else:
            reason = (
                "The job does not give this value when it runs again, so the trail ends here. The"
                " input may have changed, or the job may depend on chance or the time."
            )
        return Cause(cell, reason, self._step.number)

    def in_earlier_steps(self, cause: Cause) -> Cause:
        """Go on from a stored value, if the step that wrote its document makes it odd again."""
        if not cause.stored_path or not (writer := self._writer()):
            return cause
        finder = CauseFinder(self._database, writer, self._steps, self._watch)
        replayed = replay(finder.debuggee, [cause.document], self._watch, cause.stored_path)
        if not (value := replayed.at(cause.stored_path)):
            return cause
        earlier = finder.in_earlier_steps(finder.cause_of(value))
        reason = (
            f"{earlier.reason} Step {writer.number + 1} wrote that in the row"
            f" {cause.document_text}, which this step reads ({cause.place})."
        )
        return replace(earlier, cell=cause.cell, reason=reason)

    def _writer(self) -> Step | None:
        source = request_of(self._step.job, self._database).input.namespace
        earlier = reversed(self._steps[: self._step.number])
        return next(
            (s for s in earlier if request_of(s.job, self._database).target == source), None
        )

    def _place(self, text: str, stage: str | None, line: int) -> SourcePlace:
        """Two stages may have one text."""
        sources = [each for each in self.debuggee.listing.sources if each.text == text]
        return next((each for each in sources if each.name == stage), sources[0]).place(line)
