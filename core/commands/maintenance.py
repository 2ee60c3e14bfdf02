"""Commands that maintain the workspace file: `backup`, `validate` and `compact`."""

from __future__ import annotations

from pathlib import Path

from mapfold.core.commands.integrity import CollectionCheck, file_faults
from mapfold.core.commands.request import Request, command
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.salvage import quarantine
from mapfold.core.store import catalog, compaction
from mapfold.core.store.backup import back_up
from mapfold.core.store.collection import Collection
from mapfold.core.store.interruption import interruptible
from mapfold.core.values.types import Document, integer, is_number


@command("backup", options="overwrite")
def backup(request: Request) -> Document:
    name = request.text("backup")
    if "\0" in name:
        raise Error(ErrorCode.BadValue, f"{name!r} cannot name a file")
    path = Path(name).absolute()
    size = back_up(request.file, path, request.watch, overwrite=request.flag("overwrite"))
    return {"path": str(path), "size": integer(size)}


@command("validate", options="full repair")
def validate(request: Request) -> Document:
    """The check is always the full one. After a repair, it tells what is still wrong."""
    repairs = request.flag("repair")
    report, inspections = _inspect(request)
    if not repairs:
        return report
    if removed := sum(len(each.damaged) for each in inspections):
        with request.file.writing(request.watch):
            for each in inspections:
                if each.damaged:
                    quarantine(each.collection, each.damaged)
        report, _ = _inspect(request)
    return report | {"repaired": bool(removed), "numRemovedCorruptRecords": integer(removed)}


def _inspect(request: Request) -> tuple[Document, list[CollectionCheck]]:
    file, watch = request.file, request.watch
    with file.reading(), interruptible(file.connection, watch):
        named = _named(request)
        errors = file_faults(file, named, watch)
        chosen = [named] if named else CollectionCheck.collections(file, errors)
        inspections, done, total = [], 0, sum(each.count for each in chosen)
        for collection in chosen:
            inspections.append(inspection := CollectionCheck(collection))
            for count in inspection.steps():
                watch.progress("checking", done := done + count, total)
                watch.check()
            errors += inspection.errors
        watch.check()  # An interrupted check proves nothing.
    report = {
        **({"ns": str(named)} if named else {"nCollections": len(chosen)}),
        "nrecords": integer(sum(each.documents for each in inspections)),
        "nInvalidDocuments": integer(sum(len(each.damaged) for each in inspections)),
        "nIndexes": sum(each.indexes for each in inspections),
        "valid": not errors,
        "errors": errors,
        "warnings": [],
    }
    return report, inspections


@command("compact", options="force")
def compact(request: Request) -> Document:
    """Collections share the file, so naming one compacts them all."""
    with request.file.reading():
        _named(request)
    done = compaction.compact(request.file, request.watch)
    return {
        "bytesFreed": integer(max(done.before - done.after, 0)),
        "size": integer(done.after),
        "isPending": done.is_pending,
        "holdsUndo": done.holds_undo,
    }


def _named(request: Request) -> Collection | None:
    """None for a number, which stands for the whole workspace."""
    if is_number(request.fields[request.owner]):
        return None
    return catalog.require(request.file, request.namespace)
