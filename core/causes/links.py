"""One link in the provenance of an odd value, as resources/js/trial/causes/report.js gives it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tree_sitter import Node

from mapfold.core.causes.tracking.rewriter import TrackedSite
from mapfold.core.values.types import MISSING


@dataclass(frozen=True)
class Link:
    """A value that was read or made. Values are given as the shell would show them."""

    value: str
    type: str
    is_odd: bool
    site: TrackedSite | None = None
    operand: int | None = None  # The value is this operand of the site, and not its result.
    is_within: bool = False  # Or it is only a part of that operand.
    stage: str | None = None
    document: Any = MISSING  # Its `_id`.

    # For an operation: its first operands, the position of the culprit, and what it did to text.
    inputs: Sequence[str] | None = None
    blamed: int = -1
    flaw: str | None = None

    # For a part of a "document", an emitted "key" or "value", or the "reduced" result.
    source: str | None = None
    path: Sequence[str] = ()

    # For a property that is undefined. `owner` is given if it is no object; `via` gave the name.
    name: str | None = None
    is_missing: bool = False
    owner: str | None = None
    via: Link | None = None

    @property
    def node(self) -> Node | None:
        """The code whose value this is."""
        return self.operand_node(self.operand) or (self.site.node if self.site else None)

    def operand_node(self, position: int | None) -> Node | None:
        """None where a spread hides which code gave the operand."""
        operands = self.site.operands if self.site else ()
        if position is None or not 0 <= position < len(operands):
            return None
        is_spread = any(each.type == "spread_element" for each in operands[: position + 1])
        return None if is_spread else operands[position]
