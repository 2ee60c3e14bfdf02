"""A workspace in the temporary folder, with copies of another database's collections."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from mapfold.core.commands.local import LocalDatabase
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.mapreduce.output import OutputCollection
from mapfold.core.namespace import Namespace
from mapfold.core.remote.confirmation import without_write_errors
from mapfold.core.transfer.definition import VALIDATION_OPTIONS, CollectionDefinition
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_FATAL_CODES = (ErrorCode.Interrupted, ErrorCode.FileStreamFailed)
_COPIED_OPTIONS = (*VALIDATION_OPTIONS, "viewOn", "pipeline")


def refusal(what: str) -> Error:
    """An error that ends the script even if it is caught, since the rows could be wrong."""
    message = f"cannot dry-run {what}"
    return Error(ErrorCode.CommandNotSupported, message, {"endsScript": True})


class Scratch(LocalDatabase):
    """It is deleted when it is closed."""

    def __init__(self, source: Database) -> None:
        self._source = source
        self._copied: set[Namespace] = set()
        self._folder = tempfile.TemporaryDirectory(prefix="mapfold-dry-run-")
        super().__init__(Path(self._folder.name, "scratch.mapfold"))

    def close(self) -> None:
        with self._folder:
            super().close()

    def copy(self, namespace: Namespace, watch: Watch, *, with_documents: bool) -> None:
        """Copy a collection with its validator and indexes, or a view, unless that is done."""
        if namespace in self._copied:
            return
        source, name = self._source.use(namespace.database), namespace.collection
        try:
            if definition := CollectionDefinition.read(source, name, watch):
                self._create(namespace, definition, watch)
                if with_documents and definition.kind != "view":
                    self._copy_documents(source, namespace, watch)
                for index in definition.indexes:
                    self._copy_index(namespace, index, watch)
        except Error as error:
            # Who may not read the stored functions runs a job without them, as with `--here`.
            if error.code != ErrorCode.Unauthorized or name != "system.js":
                raise Error(error.code, error.message, {"endsScript": True}) from None
        self._copied.add(namespace)

    def adopt(self, namespace: Namespace) -> None:
        """Note a collection that was made here, and so is never to be copied."""
        self._copied.add(namespace)

    def write(
        self,
        output: OutputCollection,
        rows: Iterable[list[Document]],
        total: int,
        watch: Watch,
        *,
        bypasses_validation: bool,
    ) -> int:
        """Replace or merge, as a job's `out` does. Return the size of the collection."""
        target, db = output.target, self.use(output.target.database)
        if output.mode == "replace" and db.listing(target.collection, watch):
            db.command({"delete": target.collection, "deletes": [{"q": {}, "limit": 0}]}, watch)
        hidden = Namespace.unique(target.database, "tmp.dry_run.")
        db.command({"create": hidden.collection, "hidden": True}, watch)
        self._fill(hidden, rows, total, watch)
        moves = {hidden.collection: target.collection}
        options = {"onDuplicate": "replace", "bypassDocumentValidation": bypasses_validation}
        db.command({"publish": moves, **options}, watch)
        return db.count(target.collection, watch)

    def _create(self, namespace: Namespace, definition: CollectionDefinition, watch: Watch) -> None:
        if definition.kind == "timeseries":
            raise refusal(f"this on {namespace}, which is a time series")
        if others := [name for name in definition.options if name not in _COPIED_OPTIONS]:
            raise refusal(f"this on {namespace}, which has the options {', '.join(others)}")
        create = {"create": namespace.collection, **definition.options}
        try:
            self.use(namespace.database).command(create, watch)
        except Error as error:
            if error.code in _FATAL_CODES:
                raise
            raise refusal(f"this on {namespace}: {error}") from None

    def _fill(
        self, namespace: Namespace, batches: Iterable[list[Document]], total: int, watch: Watch
    ) -> None:
        """No validator applies, since documents can be older than theirs."""
        db, done = self.use(namespace.database).adding({"bypassDocumentValidation": True}), 0
        for batch in batches:
            insert = {"insert": namespace.collection, "documents": batch}
            without_write_errors(db.command(insert, watch))
            done += len(batch)
            watch.progress("copying", done, max(done, total))

    def _copy_documents(self, source: Database, namespace: Namespace, watch: Watch) -> None:
        total = source.count(namespace.collection, watch)
        cursor = source.command({"find": namespace.collection}, watch)["cursor"]
        with closing(source.batches(cursor, watch)) as batches:
            self._fill(namespace, batches, total, watch)

    def _copy_index(self, namespace: Namespace, index: Document, watch: Watch) -> None:
        """One that a workspace lacks is left out, unless it decides which writes succeed."""
        create = {"createIndexes": namespace.collection, "indexes": [index]}
        try:
            self.command(create | {"$db": namespace.database}, watch)
        except Error as error:
            if error.code in _FATAL_CODES:
                raise
            if index.get("unique"):
                what = f"this on {namespace}, which has the unique index {index['name']}: {error}"
                raise refusal(what) from None
