"""A run's plain data: what is asked, how it will be done, and what was measured."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from msgspec import Struct, field

from mapfold.core.javascript.fold import Fold
from mapfold.core.mapreduce.fold_report import FoldReport
from mapfold.core.namespace import Namespace
from mapfold.core.store.batches import Fields
from mapfold.core.values.paths import Path
from mapfold.core.values.types import Document

Snapshot = tuple[int, int]  # A collection's id and version.


class Input(Struct, frozen=True):
    """The documents that map is given."""

    namespace: Namespace
    query: Document = field(default_factory=dict)
    sort: Document = field(default_factory=dict)
    limit: int = 0


class Order(Enum):
    """How a run keeps to the input's `sort`. Documents are quickest to read as they are stored."""

    FOLLOWED = auto()  # Map gets the documents in that order.
    RESTORED = auto()  # It gets them as stored, and then each key's values are sorted.
    IGNORED = auto()  # It gets them as stored, and the rows cannot depend on their order.


@dataclass(frozen=True)
class RunPlan:
    """How a run is done. The defaults are the plain path, which every other must agree with."""

    workers: int = 1
    fields: Fields = None
    adds_fields: bool = False  # Map may turn out to read others.
    omits_missing: bool = False  # Map tests for fields, so a missing one is not just undefined.
    reuses_document: bool = False  # Map keeps no hold on `this`, so one object can be each.
    # Map emits `this` unchanged, so its stored text stands for it. Only these fields are read.
    fields_beside_whole: Fields = None
    emitted_fields: Fields = None  # Those whose sub-documents must remember their numbers' types.
    packs: bool = False  # Emitted values are kept as flat lists, and not as copies.
    order: Order = Order.FOLLOWED
    keeps_ends: bool = False  # While restoring the order, of a key's values the first and last do.
    keys_are_independent: bool = False  # So any worker may reduce and finalize any of them.
    fold: Fold | None = None
    columns: tuple[Path, ...] | None = None  # Map and the fold run on these typed columns.
    reason: str = ""  # Why it is not faster.

    def because(self, reason: str, **changes: Any) -> RunPlan:
        return replace(self, reason="; ".join(filter(None, [self.reason, reason])), **changes)

    def on_one_worker(self, reason: str) -> RunPlan:
        return self.because(reason, workers=1, order=Order.FOLLOWED, columns=None)

    def without_fold(self, reason: str) -> RunPlan:
        order = Order.RESTORED if self.order is Order.IGNORED else self.order
        return self.because(reason, fold=None, order=order)

    @property
    def is_plain(self) -> bool:
        return self == RunPlan(reason=self.reason)


@dataclass
class RunStatistics:
    """What a run measured. Times are in seconds."""

    input: int = 0
    emit: int = 0
    reduce: int = 0
    keys: int = 0
    shuffled: bool = False  # Whether values left JavaScript between map and reduce.
    spilled: int = 0  # Bytes.
    read_time: float = 0.0
    map_time: float = 0.0
    reduce_time: float = 0.0
    finalize_time: float = 0.0
    emit_loop: float = 0.0


class Mapped(Struct, frozen=True):
    """A worker's report on its share. `snapshots` are the states of the collection behind it."""

    snapshots: frozenset[Snapshot]
    tally: RunStatistics
    met_stored_code: bool
    met_odd_value: bool  # One that the plan cannot fold, ahead of other workers' values.
    folded: FoldReport
    declined: str = ""  # Why the plan's columns would not do.
    key_sample: list[bytes] = field(default_factory=list)  # Ranks, if it may keep some groups.
    is_grouped: bool = False  # Columns hold its groups, and can give any as a `GroupsText`.


class GroupsText(Struct, frozen=True):
    """Whole groups from columns, as the arguments with which columns.js loads them."""

    layout: str
    leaves: list[str | int]
    sizes: str
