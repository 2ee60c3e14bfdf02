"""A job's JavaScript as plain data, which worker processes take without the analyses."""

from __future__ import annotations

from dataclasses import dataclass, field

from mapfold.core.javascript.source import check_function
from mapfold.core.values.types import Document

DEFAULT_HEAP_MB = 1024


@dataclass(frozen=True)
class Functions:
    """A job's JavaScript. `variables` are its globals: `system.js`, then `scope`."""

    map: str
    reduce: str
    finalize: str | None = None
    variables: Document = field(default_factory=dict)
    skip_single_values: bool = False
    heap_mb: int = DEFAULT_HEAP_MB

    @property
    def sources(self) -> dict[str, str]:
        """The text of each function that the job has, by its stage."""
        last = {} if self.finalize is None else {"finalize": self.finalize}
        return {"map": self.map, "reduce": self.reduce, **last}

    def check(self) -> None:
        """Refuse text that would run, but not as its author meant."""
        for stage, text in self.sources.items():
            check_function(stage, text)


@dataclass(frozen=True)
class Fold:
    """How `emit` may combine a key's values as they come, so that reduce gets one or two.

    `kinds` has "sum", "sum or 0", "min" or "max" for each field, where "" is the value itself.
    With `keeps_first`, reduce needs the first value as it was emitted. With `checks_other_fields`,
    those that reduce ignores may hold what `emit` must refuse.
    """

    kinds: tuple[tuple[str, str], ...]
    keeps_first: bool
    checks_other_fields: bool = False

    @property
    def is_commutative(self) -> bool:
        """Whether values that it can fold give the same result in any order."""
        kinds = {kind for _, kind in self.kinds}
        return not self.keeps_first and kinds <= {"sum", "sum or 0", "min", "max"}
