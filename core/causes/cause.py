"""Why a value in a row is odd."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from mapfold.core.browsing.places import Path
from mapfold.core.causes.odd_values import KINDS
from mapfold.core.insight.debugger.breakpoints import Breakpoint
from mapfold.core.insight.debugger.debuggee import StageCall
from mapfold.core.insight.debugger.recording import Recording
from mapfold.core.javascript.notation import brief
from mapfold.core.javascript.source import SourcePlace
from mapfold.core.values.types import MISSING
from mapfold.core.watch import Watch
from mapfold.core.wording import counted


class OddCell(Struct, frozen=True):
    """An odd value, at a `path` that starts with "_id" or "value" in the row of `key`."""

    key: Any
    path: Path
    kind: str

    @property
    def subject(self) -> str:
        whole, *inner = self.path
        name = f"`{'.'.join(inner)}`"
        if whole == "_id":
            return f"The key's {name}" if inner else "The key"
        return name if inner else "The value"

    def __str__(self) -> str:
        key = brief(self.key, 80).removesuffix(".0")  # JavaScript has one kind of number.
        row = "" if self.path == ("_id",) else f" in the row {key}"
        return f"{self.subject} is {KINDS[self.kind]}{row}"


@dataclass(frozen=True)
class Cause:
    """The provenance of a cell's value. `reason` tells it, and says where tracking lost it.

    `place` is where the value first went wrong, in `call` of the step numbered `step`. `document`
    is the `_id` of the input that led to it. `stored_path` is set if it held the value already.
    """

    cell: OddCell
    reason: str
    step: int
    place: SourcePlace | None = None
    call: StageCall | None = None
    document: Any = MISSING
    stored_path: Path = ()
    condition: str = ""  # JavaScript that holds at `place` when it goes wrong.

    @property
    def hint_kind(self) -> str:
        is_null = self.cell.kind in ("null", "undefined") and self.cell.path[0] == "_id"
        return "null-key" if is_null else self.cell.kind

    def summary(self, count: int = 1) -> str:
        """The cell, which is one of `count` like it, the reason and the document."""
        others = f", and in {counted(count - 1, 'more place')}" if count > 1 else ""
        shared = " All such documents share a row." if self.hint_kind == "null-key" else ""
        document = f" See the document {self.document_text}." if self.document_text else ""
        return f"{self.cell}{others}. {self.reason}{shared}{document}".strip()

    def moment_in(self, recording: Recording, watch: Watch) -> int:
        """When it went wrong in a recording of `call`, or else the first visit to its line."""
        for condition in dict.fromkeys([self.condition, ""]):
            if self.place and (
                stops := recording.stops([Breakpoint(self.place, condition)], watch)
            ):
                return stops[0]
        return 0

    @property
    def document_text(self) -> str:
        return "" if self.document is MISSING else brief({"_id": self.document})
