"""One call of map, reduce or finalize, as a list of moments.

The path through the code is kept whole. Variables are kept for as many moments as were quick to
take; the rest, and the value of any expression, come from replaying the call.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.debugger.breakpoints import (
    Breakpoint,
    Trigger,
    calls_anything,
    triggers_of,
)
from mapfold.core.insight.debugger.debuggee import Debuggee, StageCall
from mapfold.core.insight.debugger.listing import StopPoint
from mapfold.core.insight.debugger.replay import Replay
from mapfold.core.insight.debugger.scopes import VariableScope
from mapfold.core.insight.debugger.values import ValuePreview, values_of
from mapfold.core.values.stored import decode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

MOST_MOMENTS = 300_000
_MOST_KEPT = 5000  # Moments whose variables are remembered.

_Tests = tuple[tuple[int, str], ...]  # Points' numbers, with their conditions.


class RecordedVariable(Struct, frozen=True):
    """`before` is its value at the function's last moment, if it has changed since."""

    name: str
    scope: VariableScope
    value: ValuePreview
    before: ValuePreview | None = None


class Emit(NamedTuple):
    """`moment` is the first at which it had happened. `key` is as the rows have it."""

    moment: int
    key: Any
    shown_key: ValuePreview
    value: ValuePreview


class Recording:
    """The moments of a call, numbered from 0: before each statement, and as each function returns.

    If the call throws, `error` says what, and the last moment is at the statement that threw.
    With `is_cut`, the call went on past `MOST_MOMENTS`.
    """

    def __init__(
        self,
        debuggee: Debuggee,
        call: StageCall,
        watch: Watch,
        breakpoints: Iterable[Breakpoint] = (),
    ) -> None:
        """Naming the `breakpoints` now may save `stops` a replay."""
        self.debuggee, self.call = debuggee, call
        self._replay = Replay(debuggee, call, watch)
        tests = _tests(triggers_of(debuggee.listing, breakpoints))
        if any(calls_anything(condition) for _, condition in tests):  # A call may change things.
            tests = ()
        request = {"last": MOST_MOMENTS - 1, "keepsPath": True, "from": 0, "conditions": tests}
        reply = self._replay.run(request, watch)
        self._held: dict[_Tests, list[int]] = {tests: reply["stops"]}
        self._points: list[int] = reply["points"]
        # For each moment, that of its caller and the last one of its own function, or -1.
        self._callers: list[int] = reply["callers"]
        self._previous: list[int] = reply["previous"]
        self.depths: list[int] = reply["depths"]
        self.error: str | None = reply["error"]
        self.is_cut: bool = reply["isCut"]
        self._emit_moments: list[int] = reply["emitMoments"]
        self.printed = [(moment, text) for moment, text in reply["printed"]]
        self._variables: dict[int, dict[str, RecordedVariable]] = {}
        values = values_of(reply["values"])
        self._keep_variables(reply, values)
        self.emits = [
            Emit(moment, decode(text), values[key], values[value])
            for moment, (text, key, value) in zip(self._emit_moments, reply["emits"], strict=False)
        ]
        if not self._points:
            reason = self.error or "it has no statement to stop at"
            raise Error(ErrorCode.BadValue, f"{call.stage} cannot be stepped through: {reason}")

    def __len__(self) -> int:
        return len(self._points)

    def point(self, moment: int) -> StopPoint:
        return self.debuggee.listing.points[self._points[moment]]

    def stack(self, moment: int) -> list[int]:
        """This moment, and those at which the functions around it made their calls."""
        moments = [moment]
        while (caller := self._callers[moments[-1]]) >= 0:
            moments.append(caller)
        return moments

    def previous(self, moment: int) -> int | None:
        """The moment before this one in the same call of the same function."""
        return found if (found := self._previous[moment]) >= 0 else None

    def emit_count(self, moment: int) -> int:
        """How many emits have happened by now. `emits` has only the first thousand."""
        return bisect_right(self._emit_moments, moment)

    def has_variables(self, moment: int) -> bool:
        """Whether `variables` can answer for the innermost function without a replay."""
        return {moment, self._previous[moment]} - {-1} <= self._variables.keys()

    def variables(self, moment: int, watch: Watch, level: int = 0) -> list[RecordedVariable]:
        """The variables of the function that is `level` places down the `stack`."""
        if level:
            reply = self._ask({"level": level, "from": moment}, moment, watch)
            return list(_variables(reply["variables"][0][1], values_of(reply["values"])).values())
        previous, known = self._previous[moment], self._variables
        if not {moment, previous} - {-1} <= known.keys():
            request = {"from": max(moment - self._reach, 0), "wanted": [previous, moment]}
            reply = self._ask(request, moment, watch, goes_on=True)
            known = self._keep_variables(reply, values_of(reply["values"]))
        before = known.get(previous, {})
        return [
            RecordedVariable(name, each.scope, each.value, old.value)
            if (old := before.get(name)) and old.value != each.value
            else each
            for name, each in known[moment].items()
        ]

    def evaluate(
        self, moment: int, expressions: Sequence[str], watch: Watch, level: int = 0
    ) -> list[ValuePreview]:
        """The values of JavaScript expressions at a moment. Nothing that they do lasts."""
        queries = [{"expression": each, "path": [], "skip": 0} for each in expressions]
        return self._answers(moment, queries, watch, level)

    def members(
        self, moment: int, path: Sequence[str], skip: int, watch: Watch, level: int = 0
    ) -> ValuePreview:
        """What an expression and then members' names lead to, without its first `skip` members."""
        query = {"expression": path[0], "path": path[1:], "skip": skip}
        return self._answers(moment, [query], watch, level)[0]

    def stops(self, breakpoints: Iterable[Breakpoint], watch: Watch) -> list[int]:
        """The moments at which a breakpoint holds, one for each visit to its line."""
        triggers = triggers_of(self.debuggee.listing, breakpoints)
        always = {each.point.number for each in triggers if not each.condition}
        found = {moment for moment, point in enumerate(self._points) if point in always}
        tests = _tests(triggers)
        if tests not in self._held and not {point for point, _ in tests}.isdisjoint(self._points):
            self._held[tests] = self._ask({"conditions": tests}, len(self) - 1, watch)["stops"]
        found.update(self._held.get(tests, ()))
        return [moment for moment in sorted(found) if not self._follows(moment, found)]

    def _follows(self, moment: int, others: set[int]) -> bool:
        """Whether one of the others is just before it on its line, as in `if (a) b;`."""
        if (previous := self._previous[moment]) not in others:
            return False
        earlier, later = self.point(previous), self.point(moment)
        return earlier.place == later.place and earlier.number < later.number

    def _answers(
        self, moment: int, queries: list[Any], watch: Watch, level: int
    ) -> list[ValuePreview]:
        reply = self._ask({"queries": queries, "level": level}, moment, watch)
        values = values_of(reply["values"])
        return [values[number] for number in reply["answers"]]

    def _ask(self, request: Document, moment: int, watch: Watch, *, goes_on: bool = False) -> Any:
        last = len(self) - 1 if goes_on else moment
        reply = self._replay.run(request | {"target": moment, "last": last}, watch)
        if reply["targetPoint"] != self._points[moment]:
            message = "the call went another way when replayed; does a condition change a value?"
            raise Error(ErrorCode.BadValue, message)
        return reply

    def _keep_variables(
        self, reply: Any, values: list[ValuePreview]
    ) -> dict[int, dict[str, RecordedVariable]]:
        """The table is replaced, never changed, since another thread may be reading it."""
        new = {at: _variables(rows, values) for at, rows in reply["variables"]}
        self._variables = known = (
            self._variables if len(self._variables) < _MOST_KEPT else {}
        ) | new
        self._reach = len(new) // 2  # So that stepping back is as quick as forward.
        return known


def _tests(triggers: list[Trigger]) -> _Tests:
    return tuple((each.point.number, each.condition) for each in triggers if each.condition)


def _variables(rows: list[Any], values: list[ValuePreview]) -> dict[str, RecordedVariable]:
    return {
        name: RecordedVariable(name, VariableScope(scope), values[number])
        for name, scope, number in rows
    }
