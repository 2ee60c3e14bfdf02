"""A command as its handler receives it, and the table of handlers."""

from __future__ import annotations

import importlib
import threading
from collections.abc import Callable, Iterator, Mapping

from msgspec import Struct

from mapfold.core.command_options import ROUTINE_FIELDS, Options
from mapfold.core.commands.cursors import LocalCursors
from mapfold.core.errors import Error
from mapfold.core.namespace import Namespace
from mapfold.core.query.context import Context
from mapfold.core.query.expressions.parsing import parse_expression
from mapfold.core.query.expressions.variables import variable_name
from mapfold.core.values.types import Document


class Request(Options):
    def __init__(
        self, fields: Document, allowed: frozenset[str], context: Context, cursors: LocalCursors
    ) -> None:
        name = next(iter(fields))
        super().__init__(name, fields, allowed | {name})
        self.context = context
        self.cursors = cursors
        if limit := self.count("maxTimeMS", 0):
            context.watch = context.watch.within(limit)
        self.file, self.database, self.watch = context.file, context.database, context.watch
        context.bypasses_validation = self.flag("bypassDocumentValidation")
        for variable, spec in self.document("let", {}).items():
            expression = parse_expression(spec, context)
            if expression.fields != frozenset():
                raise Error(4890500, f"let: {variable} cannot refer to a document's fields")
            context.variables[variable_name(variable)] = expression.evaluate({}, {})

    @property
    def namespace(self) -> Namespace:
        """The collection that the command's first field names."""
        return Namespace.checked(self.database, self.collection)

    def cursor(
        self, name: str, rows: Iterator[Document], options: Options | None = None
    ) -> Document:
        """A reply with the first batch of `rows`. Call it while reading the file."""
        options = options or Options("cursor", self.document("cursor", {}), ["batchSize"])
        first = options.count("batchSize", 101)
        namespace = f"{self.database}.{name}"
        return self.cursors.open(namespace, rows, self.context, first, options.flag("singleBatch"))


Handler = Callable[[Request], Document]


class Command(Struct, frozen=True):
    handler: Handler
    options: frozenset[str]


# The modules with handlers. Those that are used most, and load soonest, come first.
_MODULES = (
    "reads collections writes identity definitions indexes statistics undo updates maintenance"
    " aggregate explain mapreduce group"
)
_registered: dict[str, Command] = {}
_loading = threading.Lock()  # A handler is registered before the rest of its module has run.


class _Commands(Mapping[str, Command]):
    """The commands by name. Modules load only as needed, so that a short program starts quickly."""

    def __getitem__(self, name: str) -> Command:
        return _loaded(until=name)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_loaded())

    def __len__(self) -> int:
        return len(_loaded())


def _loaded(until: str | None = None) -> dict[str, Command]:
    with _loading:
        for module in _MODULES.split():
            if until in _registered:
                break
            importlib.import_module(f"mapfold.core.commands.{module}")
    return _registered


COMMANDS = _Commands()


def command(*names: str, options: str = "") -> Callable[[Handler], Handler]:
    """Register a handler, with the names of the options that it honours."""

    def register(handler: Handler) -> Handler:
        entry = Command(handler, ROUTINE_FIELDS.union(options.split()))
        _registered.update(dict.fromkeys(names, entry))
        return handler

    return register
