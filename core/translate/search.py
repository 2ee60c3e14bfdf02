"""The search for the plainest pipeline whose rows are the job's."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from msgspec import Struct

from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.ir.refusal import Untranslatable
from mapfold.core.javascript.ir.shapes import ShapeCollector
from mapfold.core.translate.blame import likeliest, refusal_of
from mapfold.core.translate.comparison import RowDifference
from mapfold.core.translate.compiler import Compiled, Compiler
from mapfold.core.translate.parameters import ScriptStep, resolved
from mapfold.core.translate.selection import selections
from mapfold.core.translate.side_by_side import PipelineError, SideBySide
from mapfold.core.translate.style import Style
from mapfold.core.translate.unreached import without_unreached
from mapfold.core.values.types import Document

_MOST_LEFT_OUT = 8


class VerifiedStages(Struct, frozen=True):
    """Stages that gave the job's `rows`, without the code that each of `left_out` refused."""

    stages: list[Document]
    rows: int
    notes: list[str]
    compiler: Compiler
    compiled: Compiled
    left_out: list[Untranslatable]


@dataclass
class PipelineSearch:
    """One search. `gaps` are further comparisons, by what is planted in their documents."""

    sides: SideBySide
    gaps: Mapping[str, SideBySide]
    step: ScriptStep | None
    _left_out: list[Untranslatable] = field(default_factory=list)

    def run(
        self, functions: Functions, shapes: Iterable[tuple[ShapeCollector, Style]]
    ) -> VerifiedStages:
        tried: set[str] = set()
        failure = None
        for compiler, compiled in self._candidates(functions, shapes):
            ordering = [] if compiled.key.is_literal else [{"$sort": {"_id": 1}}]
            for selection, notes in selections(self.sides.command, compiled.stages, self.step):
                stages = [*selection, *compiled.stages, *ordering]
                if (text := repr(resolved(stages))) in tried:
                    continue
                tried.add(text)
                try:
                    self._check_gaps(compiled)
                    rows = _agreed_rows(self.sides, stages, compiled)
                except Untranslatable as refusal:
                    failure = refusal
                    continue
                if self._left_out and not rows:  # Without rows, any code may seem unreached.
                    raise self._left_out[0]
                return VerifiedStages(stages, rows, notes, compiler, compiled, self._left_out)
        assert failure
        raise failure

    def _check_gaps(self, compiled: Compiled) -> None:
        """The gap that one pipeline fails on is the first that the next one meets."""
        for label, check in self.gaps.items():
            self.gaps = {label: check, **self.gaps}
            _agreed_rows(check, compiled.stages, compiled, f"where {label}, ")

    def _candidates(
        self, functions: Functions, shapes: Iterable[tuple[ShapeCollector, Style]]
    ) -> Iterator[tuple[Compiler, Compiled]]:
        for collector, style in shapes:
            data = collector.shape(), collector.letters
            while True:
                try:
                    inline = (compiler := Compiler(functions, style)).compiled(*data)
                    break
                except Untranslatable as refusal:
                    if style is Style.MARKED:  # The last difference in the rows says more.
                        return
                    functions = self._without(functions, refusal)
            if (named := compiler.with_parameters(*data, inline)).parameters:
                yield named, named.compiled(*data)
            yield compiler, inline

    def _without(self, functions: Functions, refusal: Untranslatable) -> Functions:
        if self._left_out and not refusal.where.node:  # What was left out held all the emits.
            raise self._left_out[0]
        checks = [self.sides, *self.gaps.values()]
        has_room = len(self._left_out) < _MOST_LEFT_OUT
        if not (changed := has_room and without_unreached(functions, refusal.where, checks)):
            raise refusal
        self._left_out.append(refusal)
        return changed


def _agreed_rows(
    sides: SideBySide, stages: list[Document], compiled: Compiled, context: str = ""
) -> int:
    try:
        outcome = sides.outcome(stages)
    except PipelineError as error:
        where = likeliest("map", compiled.emitted, compiled.result)
        raise Untranslatable(where, f"{context}a pipeline fails on this data: {error}") from None
    if isinstance(outcome, RowDifference):
        raise refusal_of(outcome, compiled, context)
    return outcome
