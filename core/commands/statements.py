"""What `update`, `delete` and `findAndModify` share: statements that choose their documents."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from typing import TypeVar

from mapfold.core.batching import in_batches
from mapfold.core.command_options import Options
from mapfold.core.commands.request import Request
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.encoding import EncodedDocument
from mapfold.core.query.point_queries import first_matches
from mapfold.core.query.scan import Scan
from mapfold.core.query.selection import Selection
from mapfold.core.query.writer import Writer
from mapfold.core.store import catalog
from mapfold.core.store.collection import StoredDocument
from mapfold.core.values.types import Document

Statement = TypeVar("Statement")
Outcome = TypeVar("Outcome")

_BATCH_DOCUMENTS = 1024
_BATCH_CHARACTERS = 8 * 2**20
_ENDS_THE_COMMAND = (ErrorCode.Interrupted, ErrorCode.MaxTimeMSExpired)


class _RollBackError(Exception):
    """Ends a transaction without keeping what it wrote."""


class WriteTarget:
    """The collection that a command's statements change. Use it within one transaction."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self._namespace = request.namespace
        self._writer: Writer | None = None

    def existing_writer(self) -> Writer | None:
        if not self._writer and (collection := catalog.find(self.request.file, self._namespace)):
            self._writer = Writer(collection)
        return self._writer

    def insert(self, entry: EncodedDocument) -> None:
        writer = self.existing_writer()
        (writer or Writer(catalog.create(self.request.file, self._namespace))).insert([entry])

    def chosen(
        self, query: Document, selection: Selection, *, with_bodies: bool = True
    ) -> Iterable[list[StoredDocument]]:
        """What `selection`, made of `query`, selects, in batches of a size to hold in memory."""
        if not (writer := self.existing_writer()):
            return []
        is_single = selection.limit == 1 or "_id" in query
        is_plain = is_single and not (
            selection.sort.paths or selection.sort.backwards or selection.hint
        )
        if is_plain and (found := first_matches(writer.collection, query, 1)) is not None:
            return [found] if found else []
        current = catalog.require(self.request.file, self._namespace)
        scan = Scan(current, selection, self.request.context)
        documents = scan.stored(with_bodies=with_bodies)
        return in_batches(
            documents, _BATCH_CHARACTERS, lambda each: len(each.body), _BATCH_DOCUMENTS
        )


def statements(request: Request, name: str, allowed: str) -> list[Options]:
    specs = request.documents(name)
    if not specs:
        raise Error(ErrorCode.InvalidLength, f"{request.owner} needs at least one entry in {name}")
    return [Options(f"{request.owner}.{name}", spec, allowed.split()) for spec in specs]


def run_all(
    request: Request, batch: list[Statement], run: Callable[[Statement], Outcome]
) -> tuple[dict[int, Outcome], Document]:
    """What each statement that succeeded returned, by its place; and the reply's `writeErrors`."""
    ordered = request.flag("ordered", True)
    outcomes, failures = {}, []
    # A savepoint copies every page that is touched, and a lone statement needs none.
    is_alone = len(batch) == 1
    with suppress(_RollBackError), request.file.writing(request.watch):
        for place, statement in enumerate(batch):
            request.watch.check()
            try:
                with nullcontext() if is_alone else request.file.all_or_nothing():
                    outcomes[place] = run(statement)
            except Error as error:
                if error.code in _ENDS_THE_COMMAND:
                    raise
                failures.append((place, error))
                if is_alone:
                    raise _RollBackError from None
                if ordered:
                    break
    return outcomes, write_errors(failures)


def write_errors(failures: list[tuple[int, Error]]) -> Document:
    errors = [
        {"index": index, "code": error.code, "errmsg": error.message, **error.details}
        for index, error in failures
    ]
    return {"writeErrors": errors} if errors else {}
