"""What a change to all matches would do, found without changing anything."""

from __future__ import annotations

from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct, field

from mapfold.core.editing.differences import described, differences
from mapfold.core.editing.elements import with_array_filters
from mapfold.core.editing.target import EditedCollection
from mapfold.core.editing.whole_names import has_field, renaming_pipeline, whole_renames
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.literal import parse_document, parse_literal
from mapfold.core.values.types import MISSING, Document
from mapfold.core.workspace import Workspace

Update = Document | list[Document]

SAMPLE_SIZE = 20
_LINES_A_DOCUMENT = 20


class ChangePreview(Struct, frozen=True):
    """The effect of a change, as `lines` on the first `sampled` of `count` matches.

    `overwritten` counts, for each field that a rename would replace, the matches that lose it.
    """

    count: int
    sampled: int
    lines: list[tuple[str, ...]]
    overwritten: dict[str, int] = field(default_factory=dict)


def read_update(text: str) -> Update:
    update: Update = parse_literal(text) if text.lstrip().startswith("[") else parse_document(text)
    if type(update) is dict and (plain := [name for name in update if not name.startswith("$")]):
        message = f"To change {plain[0]}, put it in an operator, as in {{$set: {{{plain[0]}: …}}}}."
        raise Error(ErrorCode.FailedToParse, message)
    return update


def update_all(target: EditedCollection, query: Document, update: Update) -> int:
    """How many documents changed."""
    statement: Document = {"q": query, "u": update, "multi": True}
    if renames := whole_renames(target, query, update):
        statement["u"] = renaming_pipeline(renames)
    elif isinstance(update, dict):
        statement["u"], statement["arrayFilters"] = with_array_filters(query, update)
    return int(target.command("update", updates=[statement])["nModified"])


def check_count(target: EditedCollection, query: Document, previewed: int) -> None:
    if (count := target.count(query)) != previewed:
        message = f"The number of matches has changed from {previewed:,} to {count:,}. Look again."
        raise Error(ErrorCode.WriteConflict, message)


def preview_deletion(target: EditedCollection, query: Document) -> ChangePreview:
    sample = target.find(query, SAMPLE_SIZE)
    lines: list[tuple[str, ...]] = [
        (described(document.pop("_id", MISSING)), described(document)) for document in sample
    ]
    return ChangePreview(target.count(query), len(sample), lines)


def preview_update(target: EditedCollection, query: Document, update: Update) -> ChangePreview:
    sample = target.find(query, SAMPLE_SIZE)
    lines: list[tuple[str, ...]] = []
    outcomes = _updated_copies(target, sample, query, update) if update and sample else []
    for before, after in zip(sample, outcomes, strict=False):
        changes = islice(differences(before, after), _LINES_A_DOCUMENT)
        found = [(each.field, each.before, each.after) for each in changes]
        lines += [(described(before["_id"]), *line) for line in found or [("(no change)", "", "")]]
    return ChangePreview(
        target.count(query), len(sample), lines, _overwritten(target, query, update)
    )


def check_overwritten(
    target: EditedCollection, query: Document, update: Update, previewed: dict[str, int]
) -> None:
    if _overwritten(target, query, update) != previewed:
        message = "The number of values that renaming would replace has changed. Look again."
        raise Error(ErrorCode.WriteConflict, message)


def _overwritten(target: EditedCollection, query: Document, update: Update) -> dict[str, int]:
    renames = update.get("$rename") if isinstance(update, dict) else None
    whole = whole_renames(target, query, update)

    def having(name: str) -> Document:
        return has_field(name) if name in whole else {name: {"$exists": True}}

    counts = {
        new: target.count({"$and": [query, having(old), having(new)]})
        for old, new in (renames.items() if type(renames) is dict else ())
        if type(new) is str
    }
    return {name: count for name, count in counts.items() if count}


def _updated_copies(
    target: EditedCollection, sample: list[Document], query: Document, update: Update
) -> list[Document]:
    """The very command runs on copies, so the preview cannot disagree with it."""
    with TemporaryDirectory() as folder, Workspace(Path(folder, "preview.mapfold")) as scratch:
        copy = EditedCollection(scratch.database, target.namespace, target.watch)
        copy.command("insert", documents=sample)
        update_all(copy, query, update)
        return [copy.stored(document) for document in sample]
