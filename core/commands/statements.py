"""What `update`, `delete` and `findAndModify` share: statements that choose their documents."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from itertools import repeat
from typing import TypeVar

from mapfold.core.batching import in_batches
from mapfold.core.command_options import Options
from mapfold.core.commands.request import Request
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.encoding import EncodedDocument
from mapfold.core.query.point_queries import equality, first_matches
from mapfold.core.query.scan import Scan
from mapfold.core.query.selection import Selection
from mapfold.core.query.shared_scan import SharedScan, shared_scans
from mapfold.core.query.writer import Writer
from mapfold.core.store import catalog
from mapfold.core.store.batches import Fields, SqlCondition, extractable, read_block, read_numbered
from mapfold.core.store.collection import Collection, StoredDocument
from mapfold.core.values.types import Document

Statement = TypeVar("Statement")
Outcome = TypeVar("Outcome")

_BATCH_DOCUMENTS = 1024
_BATCH_CHARACTERS = 8 * 2**20
_FEW_STATEMENTS = 16
_GROUP_STATEMENTS = 256
_ENDS_THE_COMMAND = (ErrorCode.Interrupted, ErrorCode.MaxTimeMSExpired)


class _RollBackError(Exception):
    """Ends a transaction without keeping what it wrote."""


class WriteTarget:
    """The collection that a command's statements change. Use it within one transaction."""

    def __init__(self, request: Request, queries: Sequence[Document] = ()) -> None:
        """`queries` are those of statements that will each update one document."""
        self.request = request
        self._queries = queries
        self._scans: dict[str, SharedScan] | None = None
        self._namespace = request.namespace
        self._writer: Writer | None = None

    def existing_writer(self) -> Writer | None:
        if not self._writer and (collection := catalog.find(self.request.file, self._namespace)):
            self._writer = Writer(collection, self.request.context)
        return self._writer

    def forget_collection(self) -> None:
        """After a rollback, which may have undone its creation, or what a scan has read."""
        self._writer = None
        if self._scans:  # Starting them again after each failure could cost more than they save.
            self._scans = {}

    def note_change(self, fields: Fields) -> None:
        if self._scans:
            self._scans = {
                name: scan
                for name, scan in self._scans.items()
                if fields is not None and not fields & scan.fields
            }

    def insert(self, entry: EncodedDocument) -> None:
        if not (writer := self.existing_writer()):
            writer = Writer(catalog.create(self.request.file, self._namespace), None)
        writer.insert([entry])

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
        if is_plain and (found := self._first_by_shared_scan(current, query)) is not None:
            return [found] if found else []
        scan = Scan(current, selection, self.request.context)
        if _is_plain_pass(scan):
            return _block_by_block(scan, with_bodies=with_bodies)
        documents = scan.stored(with_bodies=with_bodies)
        return in_batches(
            documents, _BATCH_CHARACTERS, lambda each: len(each.body), _BATCH_DOCUMENTS
        )

    def _first_by_shared_scan(
        self, current: Collection, query: Document
    ) -> list[StoredDocument] | None:
        if len(self._queries) < 2 or not (sought := equality(query)):
            return None
        if self._scans is None:
            self._scans = shared_scans(current, self._queries)
        name, key = sought
        scan = self._scans.get(name)
        return scan.first(key, current, self.request.watch) if scan else None


def _is_plain_pass(scan: Scan) -> bool:
    """Whether every document has to be read, with no index or typed column to help."""
    selection = scan.selection
    if selection.limit or selection.hint or not extractable(selection.filter.fields):
        return False
    if scan.context.functions.bound:  # A scan sends their calls to JavaScript in bulk.
        return False
    _, has_typed_columns = scan.collection.cached_forms()
    return not (scan.access or has_typed_columns)


def _block_by_block(scan: Scan, *, with_bodies: bool) -> Iterator[list[StoredDocument]]:
    """Each block's matches are changed while SQLite still has its pages in memory."""
    collection, query = scan.collection, scan.selection.filter
    for block in collection.blocks:
        for batch in read_block(collection, block, query.fields, SqlCondition()):
            scan.context.watch.check()
            numbers = query.apply(batch).chosen_numbers()
            if with_bodies:
                for found in read_numbered(collection, numbers, None):
                    yield list(map(StoredDocument, found.numbers, found.bodies or ()))
            elif numbers:
                yield list(map(StoredDocument, numbers, repeat("")))


def statements(request: Request, name: str, allowed: str) -> list[Options]:
    specs = request.documents(name)
    if not specs:
        raise Error(ErrorCode.InvalidLength, f"{request.owner} needs at least one entry in {name}")
    return [Options(f"{request.owner}.{name}", spec, allowed.split()) for spec in specs]


def run_all(
    target: WriteTarget, batch: list[Statement], run: Callable[[Statement], Outcome]
) -> tuple[dict[int, Outcome], Document]:
    """What each statement that succeeded returned, by its place; and the reply's `writeErrors`."""
    request = target.request
    ordered = request.flag("ordered", True)
    outcomes: dict[int, Outcome] = {}
    failures = []
    # A savepoint copies every page that is touched. So a lone statement has none, and others share
    # one, in groups that grow while they succeed. A group that fails is run again one by one.
    is_alone = len(batch) == 1
    start, size = 0, 1
    with suppress(_RollBackError), request.file.writing(request.watch):
        while group := batch[start : start + size]:
            try:
                with nullcontext() if is_alone else request.file.all_or_nothing():
                    done = {}
                    for place, statement in enumerate(group, start):
                        request.watch.check()
                        done[place] = run(statement)
            except Error as error:
                if error.code in _ENDS_THE_COMMAND:
                    raise
                target.forget_collection()
                if len(group) == 1:
                    failures.append((start, error))
                    if is_alone:
                        raise _RollBackError from None
                    if ordered:
                        break
                    start += 1
                size = 1
            else:
                outcomes |= done
                start += len(group)
                size = min(size * 2, _GROUP_STATEMENTS) if len(outcomes) > _FEW_STATEMENTS else 1
    return outcomes, write_errors(failures)


def write_errors(failures: list[tuple[int, Error]]) -> Document:
    errors = [
        {"index": index, "code": error.code, "errmsg": error.message, **error.details}
        for index, error in failures
    ]
    return {"writeErrors": errors} if errors else {}
