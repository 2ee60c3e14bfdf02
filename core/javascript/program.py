"""What is known of a job's functions. Everything that asks about their code asks here."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property, lru_cache

from mapfold.core.javascript.effects.summary import Effects, effects_of
from mapfold.core.javascript.fold import Fold
from mapfold.core.javascript.functions import Functions
from mapfold.core.values.stored import decode, encode

_LARGEST_KEPT = 2**20


class Program:
    """The analyses of a job's functions, each made when it is first needed."""

    def __init__(self, functions: Functions) -> None:
        self.functions = functions

    @cached_property
    def effects(self) -> Effects:
        return effects_of(self.functions)

    @cached_property
    def fold(self) -> Fold | None:
        """How `emit` may combine values, if that provably changes neither rows nor errors."""
        effects = self.effects
        if not (effects.keys_are_independent and effects.emits_plainly and effects.emits_data):
            return None
        from mapfold.core.javascript.ir.folds.proof import fold_of  # The IR is slow to load.

        fold = fold_of(self.functions)
        # Copying would refuse some objects, and a map that catches the error goes on without them.
        if not fold or (effects.map_catches and not fold.is_of_scalars):
            return None
        keeps_first = fold.keeps_first or self.functions.skip_single_values
        return replace(
            fold, keeps_first=keeps_first, checks_other_fields=effects.emits_made_objects
        )


def program_of(functions: Functions) -> Program:
    """The same `Program` each time, while a job is previewed, checked and run."""
    texts = [*map(str, functions.sources.values()), encode(functions.variables)]
    if sum(map(len, texts)) > _LARGEST_KEPT:
        return Program(functions)
    return _kept(functions.skip_single_values, *texts)


@lru_cache(maxsize=64)
def _kept(skip_single_values: bool, *texts: str) -> Program:
    map_, reduce, *finalize, variables = texts
    last = finalize[0] if finalize else None
    return Program(Functions(map_, reduce, last, decode(variables), skip_single_values))
