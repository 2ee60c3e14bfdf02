"""The interface through which everything reaches data: `Database.command`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Mapping
from contextlib import closing, suppress
from itertools import chain
from typing import Any, Self

from bson import Int64

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.namespace import DEFAULT_DATABASE
from mapfold.core.values.stored import canonical
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch


class Database(ABC):
    """A workspace or a server, which answers MongoDB's command documents."""

    is_remote = False
    is_read_only = False
    hosts = ""  # A server's, as its URI lists them.
    default_database = DEFAULT_DATABASE  # Where a command without `$db` goes.

    @abstractmethod
    def command(self, command: Mapping[str, Any], watch: Watch | None = None) -> Document:
        """Run one of MongoDB's command documents. Safe from any thread; raises `Error`."""

    @abstractmethod
    def close(self) -> None: ...

    def use(self, name: str) -> Database:
        """A view whose commands go to the database `name`, unless they have a `$db`."""
        return self.adding({"$db": name})

    def adding(self, defaults: Document) -> Database:
        """A view that adds these fields to every command."""
        return DatabaseView(self, defaults)

    def rows(self, reply: Document, watch: Watch | None = None) -> Generator[Document, None, None]:
        """A reply's inline results, or all of its cursor. Closing the generator closes that."""
        if "cursor" in reply:
            with closing(self.batches(reply["cursor"], watch)) as batches:
                yield from chain.from_iterable(batches)
        elif "results" in reply:
            yield from reply["results"]
        else:
            raise Error(ErrorCode.BadValue, "this reply has neither a cursor nor inline results")

    def fetch(self, command: Document, watch: Watch | None) -> Generator[Document, None, None]:
        """Run a command now, and give its `rows`."""
        return self.rows(self.command(command, watch), watch)

    def count(self, name: str, watch: Watch | None, most: int = 0) -> int:
        """A collection's size from its metadata, but no more than `most`, unless that is 0."""
        size = int(self.command({"count": name}, watch)["n"])
        return min(size, most or size)

    def batches(
        self, cursor: Document, watch: Watch | None, next_size: Callable[[], int] = lambda: 2000
    ) -> Generator[list[Document], None, None]:
        """The batches of a reply's `cursor` that hold rows. Closing the generator closes it."""
        namespace = cursor["ns"]
        try:
            yield from filter(None, [cursor["firstBatch"]])
            while cursor["id"]:
                more = get_more(namespace, cursor["id"]) | {"batchSize": next_size()}
                cursor = self.command(more, watch)["cursor"]
                yield from filter(None, [cursor["nextBatch"]])
        finally:
            self.close_cursor(namespace, cursor["id"])

    def close_cursor(self, namespace: str, number: int) -> None:
        if number:
            with suppress(Error):  # A closed database has none left, and a server times it out.
                self.command(kill_cursor(namespace, number))

    def listing(self, name: str, watch: Watch, **options: bool) -> Document:
        """What `listCollections` says of a collection, which is empty if it is not there."""
        entries = list(
            self.fetch({"listCollections": 1, "filter": {"name": name}, **options}, watch)
        )
        return entries[0] if entries else {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def get_more(namespace: str, number: int) -> Document:
    database, collection = namespace.split(".", 1)
    return {"getMore": Int64(number), "collection": collection, "$db": database}


def kill_cursor(namespace: str, number: int) -> Document:
    database, collection = namespace.split(".", 1)
    return {"killCursors": collection, "cursors": [Int64(number)], "$db": database}


def canonical_command(command: Mapping[str, Any], watch: Watch | None) -> Document:
    """A private copy of what was passed to `command`, with one Python form for each type."""
    _require_command(command, watch)
    # An insert's documents are many, and are converted as they are stored.
    bulk = {"documents": command["documents"]} if "documents" in command else {}
    fields: Document = canonical({**command, **dict.fromkeys(bulk)})
    return fields | bulk


def _require_command(command: object, watch: object) -> None:
    if not isinstance(command, Mapping) or not isinstance(watch, Watch | None):
        raise Error(ErrorCode.TypeMismatch, "a command is one document, as in {'count': 'orders'}")


class DatabaseView(Database):
    """Another `Database`, with `defaults` added to every command."""

    def __init__(self, parent: Database, defaults: Document | None = None) -> None:
        self._parent = parent
        self._defaults = defaults or {}
        self.is_remote, self.is_read_only = parent.is_remote, parent.is_read_only
        self.default_database = self._defaults.get("$db", parent.default_database)
        self.hosts = parent.hosts

    def command(self, command: Mapping[str, Any], watch: Watch | None = None) -> Document:
        _require_command(command, watch)
        added = {name: value for name, value in self._defaults.items() if name not in command}
        return self._parent.command({**command, **added}, watch)

    def close(self) -> None:
        self._parent.close()
