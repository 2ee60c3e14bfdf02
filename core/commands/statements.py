"""What `update`, `delete` and `findAndModify` share: statements that choose their documents."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeVar

from mapfold.core.batching import in_batches
from mapfold.core.command_options import Options
from mapfold.core.commands.request import Request
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.scan import Scan, Selection
from mapfold.core.store.collection import Collection, StoredDocument
from mapfold.core.values.types import Document

Statement = TypeVar("Statement")
Outcome = TypeVar("Outcome")

_BATCH_DOCUMENTS = 1024
_BATCH_CHARACTERS = 8 * 2**20
_ENDS_THE_COMMAND = (ErrorCode.Interrupted, ErrorCode.MaxTimeMSExpired)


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
    with request.file.writing(request.watch):
        for place, statement in enumerate(batch):
            request.watch.check()
            try:
                with request.file.all_or_nothing():
                    outcomes[place] = run(statement)
            except Error as error:
                if error.code in _ENDS_THE_COMMAND:
                    raise
                failures.append((place, error))
                if ordered:
                    break
    return outcomes, write_errors(failures)


def write_errors(failures: list[tuple[int, Error]]) -> Document:
    errors = [
        {"index": index, "code": error.code, "errmsg": error.message, **error.details}
        for index, error in failures
    ]
    return {"writeErrors": errors} if errors else {}


def chosen(
    request: Request, collection: Collection, selection: Selection
) -> Iterator[list[StoredDocument]]:
    """The selected documents, in batches of a size to hold in memory and write at once."""
    documents = Scan(collection, selection, request.context).stored()
    return in_batches(documents, _BATCH_CHARACTERS, lambda each: len(each.body), _BATCH_DOCUMENTS)
