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
