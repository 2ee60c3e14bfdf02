"""`mapfold compare`."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from mapfold.cli.jobs import parameters_in, warn_of_changed_types
from mapfold.cli.output import RowOutput
from mapfold.cli.status import ANSWERED_NO, Status, unless_closed
from mapfold.core.comparing.changes import Difference, RowChange
from mapfold.core.comparing.comparison import compare
from mapfold.core.comparing.dry_run import dry_run
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import shell_text
from mapfold.core.jobs.files import ScriptFile
from mapfold.core.jobs.script import Script
from mapfold.core.values.types import MISSING, Document, is_number
from mapfold.core.watch import Watch
from mapfold.core.wording import counted


def compare_scripts(
    db: Database, arguments: Namespace, output: RowOutput, status: Status, watch: Watch
) -> int:
    paths = [arguments.before, arguments.after]
    scripts = _scripts(paths, parameters_in(arguments), arguments.db or "")
    with ExitStack() as dry_runs:
        runs = []
        for path, script in zip(paths, scripts, strict=True):
            warn_of_changed_types(script, status)
            try:
                runs.append(dry_runs.enter_context(dry_run(db, script, watch)))
            except Error as error:
                raise Error(error.code, f"{path}: {error}") from None
        comparison = compare(runs[0].rows, runs[1].rows, watch)
    counts = comparison.counts
    with unless_closed(sys.stdout):  # The status still tells whether they differ.
        if not output.is_table:
            output.write(map(_record, comparison), "row")
        elif counts.differing:
            output.write(_lines(comparison), "line")
    scope = " (only the last step is compared)" if any(run.steps > 1 for run in runs) else ""
    status.say(f"{counts.wording}; {counted(counts.unchanged, 'row')} the same{scope}")
    return ANSWERED_NO if counts.differing else 0


def _scripts(paths: list[Path], parameters: dict[str, str], database: str) -> list[Script]:
    """Each gets those of the parameters that it has."""
    scripts = [Script(ScriptFile.read(path).text, path.parent, database=database) for path in paths]
    known = [script.outline.parameters for script in scripts]
    is_broken = any(script.outline.is_broken for script in scripts)  # Running it will say where.
    for name in parameters:
        if not is_broken and not any(name in each for each in known):
            listed = ", ".join({**known[0], **known[1]}) or "none"
            message = f"neither script has a parameter {name}; they have {listed}"
            raise Error(ErrorCode.BadValue, message)
    return [
        replace(script, parameters={name: text for name, text in parameters.items() if name in own})
        for script, own in zip(scripts, known, strict=True)
    ]


def _record(change: RowChange) -> Document:
    record = _key(change) | {"change": change.kind}
    if change.paths:
        record["fields"] = [".".join(map(str, path)) for path in change.paths]
    for side, row in (("before", change.before), ("after", change.after)):
        if row is not None:
            record[side] = {name: value for name, value in row.items() if name != "_id"}
    return record


def _lines(changes: Iterable[RowChange]) -> Iterator[Document]:
    """One for each value that differs, since whole rows side by side would outgrow a screen."""
    for change in changes:
        bare_key = Difference("_id", MISSING, MISSING)
        for field, before, after in list(change.differences()) or [bare_key]:
            values = {"before": _shown(before), "after": _shown(after)}
            yield _key(change) | {"change": change.kind, "field": field, **values}


def _key(change: RowChange) -> Document:
    return {"_id": change.row["_id"]} if "_id" in change.row else {}


def _shown(value: Any) -> Any:
    """Text keeps its quotes, so that "3" does not look like 3."""
    return value if value is MISSING or is_number(value) else shell_text(value)
