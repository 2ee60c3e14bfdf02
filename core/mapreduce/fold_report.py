"""Whether the values that several workers have folded, each on its own, may be put together."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct


class FoldReport(Struct, frozen=True):
    """What one worker's folding `emit` has seen and done."""

    stopped_checking: bool  # Its keys were too many for folding to pay.
    has_merged: bool
    key_kinds: dict[str, str]  # Of the parts that it compares.


def may_follow(report: FoldReport, earlier: Sequence[FoldReport]) -> bool:
    """All that comes before a merged value must be regular: "x" + 1 + 2 is not "x3"."""
    return not report.has_merged or not any(
        each.stopped_checking
        or each.key_kinds | report.key_kinds != report.key_kinds | each.key_kinds
        for each in earlier
    )
