"""What a `mapReduce` command asks for, wherever it is to run."""

from __future__ import annotations

from dataclasses import dataclass

from mapfold.core.commands.job_options import functions_of, input_of, output_of
from mapfold.core.commands.options import Options
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.functions import Functions
from mapfold.core.mapreduce.output import Output
from mapfold.core.mapreduce.task import Input
from mapfold.core.store.catalog import Namespace
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch


@dataclass(frozen=True)
class Order:
    """`output` is None for inline rows. `first_batch` is the size of a cursor's."""

    options: Options
    functions: Functions
    input: Input
    output: Output | None
    first_batch: int

    @classmethod
    def parse(cls, options: Options, default_database: str) -> Order:
        name = options.fields[options.owner]
        if type(name) is not str:
            raise Error(ErrorCode.InvalidNamespace, f"{options.owner} needs a collection's name")
        database = options.text("$db", default_database)
        for flag in ("verbose", "jsMode", "bypassDocumentValidation"):
            options.flag(flag)  # A bad one is refused before anything is written.
        cursor = Options("cursor", options.document("cursor", {}), ["batchSize"])
        order = cls(
            options,
            functions_of(options),
            input_of(options, Namespace(database, name)),
            output_of(options, database),
            cursor.count("batchSize", 101),
        )
        order.functions.check()
        return order

    def given(self, *names: str) -> Document:
        """Those of these fields that the command has."""
        fields = self.options.fields
        return {name: fields[name] for name in names if fields.get(name) is not None}

    def require_input(self, server: Database, watch: Watch) -> str:
        """Return its type, such as "view". To a server, a missing collection is an empty one."""
        namespace = self.input.namespace
        # With these two, a user who may read just this collection can ask too.
        home = server.use(namespace.database)
        found = home.listing(namespace.name, watch, nameOnly=True, authorizedCollections=True)
        if not found:
            raise Error(ErrorCode.NamespaceNotFound, f"there is no collection {namespace}")
        return str(found.get("type", "collection"))
