"""The rows that an export writes, and all that was chosen about it."""

from __future__ import annotations

import os
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count
from pathlib import Path

from mapfold.core.browsing.sources import Query, SortedSource
from mapfold.core.transfer.export_options import ExportOptions
from mapfold.core.transfer.export_preview import ExportSample
from mapfold.core.transfer.exporting import ExportReport, export_file
from mapfold.core.watch import Watch


def sample_of(rows: SortedSource, watch: Watch) -> ExportSample:
    with closing(rows.source.documents(rows.order, watch)) as documents:
        return ExportSample.of(documents)


@dataclass(frozen=True)
class PendingExport:
    """All that was chosen. `total` is the number of documents, or 0 if that is not known."""

    rows: SortedSource
    path: Path
    format: str
    options: ExportOptions
    total: int

    def write(self, watch: Watch) -> ExportReport:
        source, order = self.rows.source, self.rows.order
        found = source.found(order) if isinstance(source, Query) else None
        export = partial(export_file, format=self.format, options=self.options, total=self.total)
        with closing(source.documents(order, watch)) as documents:
            return export(found or documents, self.path, watch=watch)

    def as_workbook(self) -> PendingExport:
        """The same rows in a file beside this one, under a name that overwrites nothing."""
        endings = chain([""], (f" {number}" for number in count(2)))
        paths = (self.path.with_name(f"{self.path.stem}{ending}.xlsx") for ending in endings)
        return replace(self, path=next(p for p in paths if not os.path.lexists(p)), format="xlsx")
