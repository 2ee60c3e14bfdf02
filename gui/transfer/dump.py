"""What a mongodump folder holds, and the question that the user is asked about it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from mapfold.core.transfer.readers.dump import dump_collections, left_out
from mapfold.core.watch import Watch
from mapfold.core.wording import counted

_MOST_NAMED = 12


@dataclass(frozen=True)
class Dump:
    folder: Path
    files: dict[str, Path]
    notes: list[str]

    def question(self, taken: list[str]) -> str:
        size = counted(len(self.files), "collection")
        lines = [f"Import {size} from “{self.folder.name}”?", _listed(list(self.files))]
        if self.notes:
            lines.append(f"Note: {_listed(self.notes, '; ')}.")
        if taken:
            lines.append(f"Already here: {_listed(taken)}.")
        return "\n\n".join(lines)


def read_dump(folder: Path, watch: Watch) -> Dump:
    return Dump(folder, dump_collections(folder), left_out(folder))


def _listed(names: list[str], joiner: str = ", ") -> str:
    more = len(names) - _MOST_NAMED
    return joiner.join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
