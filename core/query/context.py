"""What a query can reach beside the document in hand."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from mapfold.core.javascript.runtime.scripts import Scripts, WorkerScripts
from mapfold.core.namespace import Namespace
from mapfold.core.query.function_calls import FunctionCalls
from mapfold.core.store import catalog
from mapfold.core.store.batches import SqlCondition, read_block
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

ScriptsFactory = Callable[[Watch, Callable[[], Document]], Scripts]


class Context:
    """The state of one command or cursor. Each `getMore` brings a new `watch`."""

    def __init__(
        self,
        file: WorkspaceFile,
        database: str,
        watch: Watch,
        start_scripts: ScriptsFactory = WorkerScripts,
    ) -> None:
        self.file = file
        self.database = database
        self.watch = watch
        self.variables: Document = {}  # A command's `let`, for its expressions.
        self.bypasses_validation = False
        self.characters_read = 0  # By this, a cursor keeps its batches to a size.
        self._start_scripts = start_scripts
        self._scripts: Scripts | None = None

    @cached_property
    def functions(self) -> FunctionCalls:
        return FunctionCalls(lambda: self.scripts)

    @property
    def scripts(self) -> Scripts:
        self._scripts = self._scripts or self._start_scripts(self.watch, self.stored_variables)
        return self._scripts

    def fresh(self) -> Context:
        """One without the command's variables, for a stored definition. Nothing closes it."""
        return Context(self.file, self.database, self.watch)

    def close(self) -> None:
        """Give back the JavaScript worker, if one was taken. A later `getMore` takes another."""
        if self._scripts:
            self._scripts.close()
            self._scripts = None

    def stored_variables(self) -> Document:
        """The entries of `system.js`, which JavaScript sees as globals."""
        collection = catalog.find(self.file, Namespace(self.database, "system.js"))
        if not collection:
            return {}
        return {
            entry["_id"]: entry["value"]
            for block in collection.blocks
            for batch in read_block(collection, block, None, SqlCondition())
            for entry in batch.documents()
            if type(entry["_id"]) is str and "value" in entry
        }
