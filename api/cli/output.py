"""Where rows go, and in which format."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path

from mapfold.cli.flags import options_from
from mapfold.cli.status import Status
from mapfold.cli.table import write_table
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.export_options import ExportOptions
from mapfold.core.transfer.exporting import (
    FORMATS,
    check_destination,
    export_file,
    export_format,
    export_stream,
)
from mapfold.core.transfer.writers.batch import Exported, ExportQuery
from mapfold.core.transfer.writers.shaping import ExportProjection
from mapfold.core.watch import Watch
from mapfold.core.wording import counted


class RowOutput:
    """The destination of rows, checked first so that a mistake in `-o` wastes no long run."""

    def __init__(self, arguments: Namespace, status: Status, watch: Watch) -> None:
        self._status = status
        self._watch = watch
        self._path: Path | None = None if arguments.output == Path("-") else arguments.output
        if self._path is None:
            self._format = arguments.format or ("table" if sys.stdout.isatty() else "jsonl")
            if (
                sys.stdout.isatty()
                and self._format != "table"
                and not FORMATS[self._format].is_text
            ):
                message = f"a terminal cannot show {self._format}; name a file with -o"
                raise Error(ErrorCode.BadValue, message)
        else:
            self._format = export_format(self._path, arguments.format)
            check_destination(self._path)
        self._options = options_from(arguments, ExportOptions)
        if "join_with" in arguments and self._options.arrays != "joined":
            raise Error(ErrorCode.BadValue, "--join-with goes with --arrays joined")
        if "arrays" in arguments and (self.is_table or not FORMATS[self._format].is_table):
            message = f"--arrays is for csv, tsv and xlsx; {self._format} keeps arrays as they are"
            raise Error(ErrorCode.BadValue, message)

    @property
    def is_table(self) -> bool:
        return self._format == "table"

    def write(self, rows: Exported, noun: str) -> None:
        options, watch = self._options, self._watch
        if self._path:
            report = export_file(
                rows, self._path, format=self._format, options=options, watch=watch
            )
            noun = "row" if options.unwind else noun
            self._status.say(f"wrote {counted(report.count, noun)} to {self._path}", report.notes)
            return
        if sys.stdout.isatty():
            self._status.stop_progress()
        notes: tuple[str, ...] = ()
        if self._format == "table":
            documents = rows.documents(watch) if isinstance(rows, ExportQuery) else rows
            write_table(
                ExportProjection(options, is_table=False).apply(documents), sys.stdout, watch
            )
        else:
            notes = export_stream(rows, sys.stdout.buffer, self._format, watch, options).notes
        sys.stdout.flush()
        self._status.stop_progress()
        for note in notes:
            self._status.say(f"note: {note}")
