"""The collections that a command reads and writes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

from mapfold.core.command_effects import MAP_REDUCE, joined
from mapfold.core.mapreduce.request import OutOption
from mapfold.core.namespace import STORED_FUNCTIONS, Namespace
from mapfold.core.remote.targets import targets_of
from mapfold.core.values.types import Document


@dataclass(frozen=True)
class ReadWriteSet:
    """A command needs the documents of what it `reads`, and not of what it only `writes`."""

    reads: frozenset[Namespace]
    writes: frozenset[Namespace]

    @classmethod
    def of(cls, command: Document) -> Self:
        """`command` has its `$db`. The collections of `dropDatabase` are the caller's to list."""
        name, subject = next(iter(command.items()))
        database = command["$db"]
        if name == "explain" and type(subject) is dict and subject:
            return cls(cls.of(subject | {"$db": database}).reads, frozenset())
        writes = {Namespace(*target) for target in targets_of(command) if target[1]}
        if name == "renameCollection":
            both = frozenset([Namespace.parse(str(subject)), *writes])
            return cls(both, both)
        if name == "deleteIndexes":
            writes.add(Namespace(database, str(subject)))
        if name == "drop":
            return cls(frozenset(), frozenset(writes))
        if name == "group" and type(subject) is dict:
            subject = subject.get("ns")
        # Any filter may call a stored function.
        names = [subject, STORED_FUNCTIONS, *joined(command.get("pipeline"))]
        reads = {Namespace(database, each) for each in names if type(each) is str}
        return cls(frozenset(reads if _replaces(command) else reads | writes), frozenset(writes))


def _replaces(command: Document) -> bool:
    """Only a job is sure to: a failed step ends the script, while `$out` may fail and be caught."""
    is_job = next(iter(command)) in MAP_REDUCE
    return is_job and OutOption.parse(command.get("out")).mode == "replace"
