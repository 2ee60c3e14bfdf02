"""Files into collections, which are filled out of sight and then published."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from mapfold.core.advice import Advice, Note
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode, workspace_reason
from mapfold.core.namespace import DEFAULT_DATABASE
from mapfold.core.remote.confirmation import on_primary
from mapfold.core.remote.rights import permitted_listing
from mapfold.core.transfer.definition import CollectionDefinition
from mapfold.core.transfer.inventory import ImportItem, Inventory, take_inventory
from mapfold.core.transfer.options import TYPES, ColumnType, ImportOptions
from mapfold.core.transfer.readers.dump import dumped_definition, dumped_view
from mapfold.core.transfer.readers.formats import batches_in, records_in
from mapfold.core.transfer.source import ImportSource, batched
from mapfold.core.transfer.staging import Staging, duplicate_error, id_key, publish
from mapfold.core.transfer.views import create_view
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.core.wording import counted, shortened


@dataclass(frozen=True)
class ImportReport:
    """The result of an import. `notes` tell of all that was left out, converted or assumed."""

    collection: str
    count: int
    notes: tuple[str, ...] = ()
    database: str | None = None  # Where a dump names it.
    columns: Mapping[str, ColumnType] = field(default_factory=dict)
    is_view: bool = False

    @property
    def label(self) -> str:
        return f"{self.database}.{self.collection}" if self.database else self.collection

    @property
    def column_summary(self) -> str:
        """What became of a table's columns, as in `3 columns: 2 as text; price as number`."""
        names: dict[str, list[str]] = {}
        for name, kind in self.columns.items():
            names.setdefault(kind, []).append(name)
        texts = [f"{len(names.pop('text'))} as text"] if "text" in names else []
        others = [
            f"{shortened(', '.join(each), 60)} as {TYPES[kind] if kind == 'json' else kind}"
            for kind, each in names.items()
        ]
        summary = f"{counted(len(self.columns), 'column')}: {'; '.join(texts + others)}"
        return summary if self.columns else ""


def import_file(
    db: Database,
    path: Path,
    collection: str | None = None,
    *,
    drop: bool = False,
    options: ImportOptions | None = None,
    watch: Watch | None = None,
) -> ImportReport:
    """Add the file's documents to `collection`, or with `drop` put them in its place.

    A pack or a dump may fill several collections, which the one report then sums up.
    """
    reports = import_paths(db, [path], collection, drop=drop, options=options, watch=watch)
    return ImportReport(
        ", ".join(report.label for report in reports),
        sum(report.count for report in reports),
        tuple(note for report in reports for note in report.notes),
        columns={name: kind for report in reports for name, kind in report.columns.items()},
    )


def import_paths(
    db: Database,
    paths: Sequence[Path],
    collection: str | None = None,
    *,
    drop: bool = False,
    options: ImportOptions | None = None,
    watch: Watch | None = None,
    is_database_chosen: bool = False,
) -> list[ImportReport]:
    """Import files, packs and dump folders, as `import_items` does.

    A dump of one database keeps its name, unless another is chosen, as by `db.use`. A dump of
    several is then refused, since it would land elsewhere than was asked.
    """
    watch = watch or Watch()
    is_chosen = is_database_chosen or bool(collection) or db.default_database != DEFAULT_DATABASE
    with ExitStack() as scratch:
        inventories = [take_inventory(path, scratch, watch) for path in paths]
        for each in inventories:
            if collection and each.is_dump and len(each.items) > 1:
                advice = "to rename one, import its .bson file"
                message = f"{each.path} holds {len(each.items)} collections; {advice}"
                raise Error(ErrorCode.BadValue, message)
        items = [
            replace(item, collection=collection or item.collection)
            for each in inventories
            for item in (_without_sole_database(each) if is_chosen else each.items)
        ]
        notes = [note for each in inventories for note in each.notes]
        return import_items(db, items, notes, drop=drop, options=options, watch=watch)


def _without_sole_database(inventory: Inventory) -> Sequence[ImportItem]:
    if (count := len({item.database for item in inventory.items})) > 1:
        advice = "name no database, or import one database's folder"
        message = f"{inventory.path} holds {count} databases, which keep their names; {advice}"
        raise Error(ErrorCode.BadValue, message)
    return [replace(item, database=None) for item in inventory.items]


def import_items(
    db: Database,
    items: Sequence[ImportItem],
    omissions: Sequence[str] = (),
    *,
    drop: bool = False,
    options: ImportOptions | None = None,
    watch: Watch,
) -> list[ImportReport]:
    """A report for each collection and view. The first ends with the notes in `omissions`.

    In a workspace, all the collections land together or none does. On a server, that holds for
    one database at a time, and an error names what has landed. Views follow the collections.
    """
    collections = [item for item in items if not item.is_view]
    reports = _import_collections(db, collections, drop, options or ImportOptions(), watch)
    omitted = list(omissions)
    for item in (item for item in items if item.is_view):
        view = dumped_view(item.path)
        assert view
        home = db.use(item.database) if item.database else db
        try:  # It is too late to stop.
            create_view(home, item.collection, view, drop=drop, watch=Watch())
            reports.append(ImportReport(item.collection, 0, (), item.database, is_view=True))
        except Error as error:
            omitted.append(f"left out the view {item.label}: {workspace_reason(error)}")
    if not reports:
        raise Error(ErrorCode.BadValue, "; ".join(["nothing was imported", *omitted]))
    return [replace(reports[0], notes=(*reports[0].notes, *omitted)), *reports[1:]]


def _import_collections(
    db: Database, items: list[ImportItem], drop: bool, options: ImportOptions, watch: Watch
) -> list[ImportReport]:
    sources: dict[tuple[str | None, str], list[ImportSource]] = {}
    for item in items:
        source = ImportSource(item.path, options, watch)
        sources.setdefault((item.database, item.collection), []).append(source)
    with ExitStack() as stack:
        targets = []
        for (database, name), files in sources.items():
            home = db.use(database) if database else db
            dumped = {each: found for each in files if (found := dumped_definition(each.path))}
            is_adding = dumped and not drop
            added_to = permitted_listing(on_primary(home), name, watch) if is_adding else {}
            wanted = next(iter(dumped.values())).portable_options if dumped and not added_to else {}
            staging = Staging(home, options.on_duplicate, watch, name if drop else None, wanted)
            targets.append((stack.enter_context(staging), name))
            _fill(staging, files, dumped, added_to)
        try:
            counts = publish(targets, drop=drop)
        except Error as error:
            name = error.details.get("collection", "")
            suspects = [each for key, files in sources.items() if key[1] == name for each in files]
            raise _located(error, suspects, name) from None
    reports: list[ImportReport] = []
    for (database, name), (staging, _), count in zip(sources, targets, counts, strict=True):
        files = sources[database, name]
        notes = [
            Note(f"{source.path.name}: ", note) if len(items) > 1 else note
            for source in files
            for note in source.notes
        ]
        notes += staging.notes
        columns = {column: kind for each in files for column, kind in each.column_types.items()}
        reports.append(ImportReport(name, count, tuple(notes), database, columns))
    return reports


def _fill(
    staging: Staging,
    sources: list[ImportSource],
    dumped: Mapping[ImportSource, CollectionDefinition],
    added_to: Document,
) -> None:
    """`added_to` is the listing of a collection that a dump's documents will join."""
    for source in sources:
        with closing(batches_in(source, may_encode=not staging.db.is_remote)) as batches:
            for batch in batches:
                source.advance("importing")
                staging.add(source, batch)
    if len(dumped) < len(sources):  # A dump's collection may well be empty.
        staging.require_documents(sources[0])
    indexes = []
    for source, definition in dumped.items():
        staging.note_options(source, definition.options, added_to)
        for spec in definition.indexes:
            if added_to and "expireAfterSeconds" in spec:
                risk = f"which could expire what {added_to['name']} holds"
                source.note(f"left out the index {spec.get('name')}, {risk}")
            else:
                indexes.append((source, spec))
    staging.finish(indexes)


def _located(duplicate: Error, sources: list[ImportSource], collection: str) -> Error:
    """Lines are not stored, so the one with an `_id` that is taken has to be read again."""
    taken = duplicate.details.get("keyValue", {})
    if list(taken) != ["_id"] or duplicate.may_have_written:
        return duplicate
    wanted = sort_key(taken["_id"])
    for source in sources:
        with closing(records_in(source)) as records:
            for batch in batched(records):
                source.advance("reading")
                for record in batch:
                    if id_key(record) == wanted:
                        problem = Note(
                            f"is already in {collection} (which ", Advice("drop"), " would replace)"
                        )
                        return duplicate_error(source, record, problem)
    return duplicate
