"""Copies of a job's first documents in which its fields are missing or null."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from mapfold.core.commands.local import LocalDatabase
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.program import program_of
from mapfold.core.translate.side_by_side import SideBySide, fields_of
from mapfold.core.values.types import MISSING, Document
from mapfold.core.watch import Watch

_DOCUMENTS_PER_GAP = 24


class Gap(NamedTuple):
    """A field that is `MISSING` or null. Its path goes through arrays as a query's does."""

    path: tuple[str, ...]
    value: Any

    def __str__(self) -> str:
        return f"{'.'.join(self.path)} is {'null' if self.value is None else 'missing'}"


@dataclass
class PlantedGaps:
    """A comparison for each gap that the job takes, their `documents`, and the `fatal` gaps."""

    checks: dict[str, SideBySide] = field(default_factory=dict)
    documents: list[Document] = field(default_factory=list)
    fatal: list[Gap] = field(default_factory=list)


@contextmanager
def planted_gaps(
    sample: list[Document], functions: Functions, watch: Watch
) -> Iterator[PlantedGaps]:
    """Each gap has a collection of its own, since one NaN would hide what the others do."""
    code = " ".join([*functions.sources.values(), repr(functions.variables)])
    read = program_of(functions).effects.fields
    holders: dict[tuple[str, ...], list[Document]] = {}
    for document in sample:
        for path in dict.fromkeys(_paths(document, code)):
            if path[0] != "_id" and (read is None or path[0] in read):
                holders.setdefault(path, []).append(document)
    planted = PlantedGaps()
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        closing(LocalDatabase(Path(folder) / "gaps.mapfold")) as database,
    ):

        def plant(label: str, pairs: list[tuple[Document, Document]]) -> bool:
            name = f"gaps{len(planted.checks)}_{len(planted.fatal)}"
            documents = _mixed(pairs, may_copy=read is not None and "_id" not in read)
            database.command({"insert": name, "documents": documents}, watch)
            check = SideBySide(database, {"mapReduce": name, **fields_of(functions)}, watch)
            if runs := check.job_runs():
                planted.checks[label] = check
                planted.documents += documents
            return runs

        taken: list[Gap] = []
        for gap in (Gap(path, value) for path in holders for value in (MISSING, None)):
            documents = holders[gap.path][:_DOCUMENTS_PER_GAP]
            pairs = [(each, _with_gap(each, *gap)) for each in documents]
            (taken if plant(str(gap), pairs) else planted.fatal).append(gap)
        twos = [(one, other) for one in taken for other in taken if one.path < other.path]
        if pairs := [
            (each, _with_gap(_with_gap(each, *one), *other))
            for each, (one, other) in zip(sample, twos, strict=False)
        ]:
            plant("two fields are missing or null", pairs)
        yield planted


def _paths(value: Any, code: str) -> Iterator[tuple[str, ...]]:
    """Those whose every name is somewhere in the code."""
    for item in value if type(value) is list else [value]:
        for name, part in item.items() if type(item) is dict else ():
            if name in code:
                yield (name,)
                yield from ((name, *path) for path in _paths(part, code))


def _with_gap(value: Any, path: tuple[str, ...], gap: Any) -> Any:
    """In an array, every other item gets the gap."""
    if type(value) is list:
        return [item if at % 2 else _with_gap(item, path, gap) for at, item in enumerate(value)]
    if not path or type(value) is not dict or path[0] not in value:
        return value
    changed = value | {path[0]: _with_gap(value[path[0]], path[1:], gap) if path[1:] else gap}
    return {name: item for name, item in changed.items() if item is not MISSING}


def _mixed(pairs: list[tuple[Document, Document]], *, may_copy: bool) -> list[Document]:
    """So that a value with a gap comes before a whole one of its key, after one, and alone."""
    if not may_copy:
        return [pair[at % 2 == 0] for at, pair in enumerate(pairs)]
    orders = [[(gapped, whole), (whole, gapped), (gapped,)] for whole, gapped in pairs]
    documents = [each for at, order in enumerate(orders) for each in order[at % 3]]
    return [each | {"_id": at} for at, each in enumerate(documents)]
