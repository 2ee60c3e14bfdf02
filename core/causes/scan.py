"""All the odd values in a step's rows, and their distinct causes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from mapfold.core.browsing.places import Path, field_path, is_nested, leaves
from mapfold.core.causes.cause import Cause, OddCell
from mapfold.core.causes.finding import CauseFinder
from mapfold.core.causes.odd_values import evident_kind, may_be_odd
from mapfold.core.causes.replay import ReplayedValue, replay
from mapfold.core.database import Database
from mapfold.core.insight.inputs import rows_of
from mapfold.core.jobs.execution import request_of
from mapfold.core.jobs.script import Step
from mapfold.core.values.order import sort_key
from mapfold.core.values.paths import at
from mapfold.core.values.types import MISSING, Document
from mapfold.core.watch import Watch

MOST_CAUSES = 10

_MOST_OF_A_KIND = 20  # So many evident values of one kind in one column are followed back,
_MOST_FOLLOWED = 300  # and so many in all.
_MOST_LOOKED_AT = 2000  # Of the values within one cell, each time that it is drawn.
_ROW_FIELDS = {"_id", "value"}

_Column = tuple[str, Path]


@dataclass(frozen=True)
class OddValueScan:
    """`causes` are distinct, each with the number of values of its kind in its cell's column.

    `observed` has the kinds of the values that do not look odd, by their keys' `sort_key`.
    `type_names` are the columns whose "[object …]" the code asked for.
    """

    causes: list[tuple[Cause, int]] = field(default_factory=list)
    observed: dict[Any, dict[Path, str]] = field(default_factory=dict)
    type_names: set[Path] = field(default_factory=set)

    def first_within(self, row: Document, path: Path) -> OddCell | None:
        """The odd value at a path in a row, or the first below it."""
        if row.keys() != _ROW_FIELDS:
            return None
        value = at(row, path)
        parts = (
            islice(leaves(value, path), _MOST_LOOKED_AT) if is_nested(value) else [(path, value)]
        )
        found = [(at, kind) for at, part in parts if (kind := evident_kind(part))]
        found = [pair for pair in found if not self._is_type_name(row, *pair)]
        if self.observed:
            observed = self.observed.get(sort_key(row["_id"]), {}).items()
            found += [(at, kind) for at, kind in observed if at[: len(path)] == path]
        return OddCell(row["_id"], *found[0]) if found else None

    def _is_type_name(self, row: Document, path: Path, kind: str) -> bool:
        return kind == "object-text" and field_path(row, path) in self.type_names


def scan_job(database: Database, step: Step, steps: Sequence[Step], watch: Watch) -> OddValueScan:
    """Run the step without writing, and scan the rows that it would give."""
    with closing(rows_of(database, step.job, watch)) as rows:
        scan = scan_rows(database, step, steps, rows, watch)
    return replace(scan, causes=[*scan.causes, *_kept_values(database, step, watch)])


def scan_rows(
    database: Database, step: Step, steps: Sequence[Step], rows: Iterable[Document], watch: Watch
) -> OddValueScan:
    """The job is replayed only for the rows that may have an odd value."""
    counts: Counter[_Column] = Counter()
    evident, candidates = _screened(rows, counts, watch)
    if not candidates:
        return OddValueScan()
    finder = CauseFinder(database, step, steps, watch)
    replayed = replay(finder.debuggee, [row["_id"] for row in candidates.values()], watch)
    scan = OddValueScan()
    found: dict[object, tuple[Cause, _Column]] = {}
    for value in replayed.values:
        rank = sort_key(value.key)
        row = candidates.get(rank)
        if row and value.kind == "type-name":
            scan.type_names.add(field_path(row, value.path))
            evident.pop((rank, value.path), None)
        if not row or value.kind == "type-name" or not _agrees(row, value):
            continue
        column = value.kind, field_path(row, value.path)
        if not evident_kind(at(row, value.path)):
            counts[column] += 1
            if value.kind != "null":
                scan.observed.setdefault(rank, {})[value.path] = value.kind
        evident.pop((rank, value.path), None)
        if value.provenance and not _is_meant(value):
            cause = finder.cause_of(value)
            found.setdefault(_identity(value, cause), (cause, column))
    causes = [(finder.in_earlier_steps(c), column) for c, column in [*found.values()][:MOST_CAUSES]]
    causes += [(finder.unrepeated(c), column) for c, column in _first_of_each(evident.values())]
    scan.causes.extend((cause, counts[column]) for cause, column in causes[:MOST_CAUSES])
    return scan


def quick_scan(step: Step, rows: Iterable[Document], watch: Watch) -> OddValueScan:
    """The values that look odd, with no reason yet. The input is not read."""
    counts: Counter[_Column] = Counter()
    firsts = _first_of_each(_screened(rows, counts, watch)[0].values())
    return OddValueScan([(Cause(cell, "", step.number), counts[column]) for cell, column in firsts])


def _first_of_each(cells: Iterable[tuple[OddCell, _Column]]) -> list[tuple[OddCell, _Column]]:
    firsts: dict[_Column, OddCell] = {}
    for cell, column in cells:
        firsts.setdefault(column, cell)
    return [(cell, column) for column, cell in firsts.items()][:MOST_CAUSES]


def _screened(
    rows: Iterable[Document], counts: Counter[_Column], watch: Watch
) -> tuple[dict[tuple[Any, Path], tuple[OddCell, _Column]], dict[Any, Document]]:
    """The evident values to follow, and the rows to replay, by rank. It counts the former."""
    evident: dict[tuple[Any, Path], tuple[OddCell, _Column]] = {}
    candidates = {}
    for row in rows:
        watch.check()
        is_candidate = False
        for path, value in leaves(row) if row.keys() == _ROW_FIELDS else ():
            if kind := evident_kind(value):
                counts[column := (kind, field_path(row, path))] += 1
                if counts[column] <= _MOST_OF_A_KIND and len(evident) < _MOST_FOLLOWED:
                    evident[sort_key(row["_id"]), path] = OddCell(row["_id"], path, kind), column
                    is_candidate = True
            else:
                is_candidate = is_candidate or may_be_odd(value, path)
        if is_candidate:
            candidates[sort_key(row["_id"])] = row
    return evident, candidates


def _agrees(row: Document, replayed: ReplayedValue) -> bool:
    """Whether the real row has what the replay found. `out: reduce` may have changed it."""
    value = at(row, replayed.path)
    if kind := evident_kind(value):
        return kind == replayed.kind
    return value is not MISSING and may_be_odd(value, replayed.path)


def _is_meant(value: ReplayedValue) -> bool:
    """A null key is worth a hint only where it comes from the document."""
    return value.kind == "null" and value.provenance[-1].source != "document"


def _identity(value: ReplayedValue, cause: Cause) -> object:
    """Values that went wrong at the same code have one cause, whatever their documents."""
    root = value.provenance[-1]
    return cause.place, root.node and root.node.byte_range, value.path[0]


def _kept_values(database: Database, step: Step, watch: Watch) -> list[tuple[Cause, int]]:
    """The evident values in the rows that `out: reduce` would build on."""
    request = request_of(step.job, database)
    if request.out.mode != "reduce" or not (target := request.target):
        return []
    with closing(database.use(target.database).fetch({"find": target.collection}, watch)) as rows:
        kept = quick_scan(step, rows, watch).causes
    reason = f"`{target.collection}` holds it already, and `out: reduce` builds on that row."
    return [(replace(cause, reason=reason), count) for cause, count in kept]
