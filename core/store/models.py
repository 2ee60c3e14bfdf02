"""The workspace's fixed tables. Each collection and each index also has a table of its own.

The models are bound to no database, since several workspaces may be open at once:
`WorkspaceFile.run` executes their queries.
"""

from __future__ import annotations

from peewee import BlobField, BooleanField, CompositeKey, IntegerField, Model, TextField
from playhouse.sqlite_ext import AutoIncrementField


class CollectionRow(Model):
    """The catalogue, which maps names to storage. An id is never reused."""

    id = AutoIncrementField()
    database = TextField()
    name = TextField()
    documents = IntegerField(default=0)
    last_number = IntegerField(default=0)
    version = IntegerField(default=0)
    # The version at which the documents came to be as they are. Undoing a write restores it.
    stamp = IntegerField(default=0)
    # A temporary collection lasts as long as its owner, an open `WorkspaceFile`.
    owner = TextField(null=True)
    hidden = BooleanField(default=False)
    # A validator or a view's definition, as `listCollections` gives them.
    options = TextField(null=True)

    class Meta:
        table_name = "collection"
        indexes = ((("database", "name"), True),)


class IndexRow(Model):
    id = AutoIncrementField()
    collection = IntegerField(index=True)
    spec = TextField()
    multikey = BooleanField(default=False)

    class Meta:
        table_name = "collection_index"


class OrderedRow(Model):
    """An index that is known to be in natural order, by the table of its entries."""

    entries = TextField(primary_key=True)

    class Meta:
        table_name = "ordered_index"
        without_rowid = True


class ColumnRow(Model):
    """A cache: one field's values in one block of documents, as a JSON array."""

    collection = IntegerField()
    block = IntegerField()
    field = TextField()
    checksum = IntegerField()
    text = TextField()

    class Meta:
        table_name = "column_cache"
        primary_key = CompositeKey("collection", "block", "field")


class TypedColumnRow(Model):
    """A cache: one path's values in one segment of documents, or the segment's changes since."""

    collection = IntegerField()
    segment = IntegerField()
    path = TextField()
    checksum = IntegerField()
    data = BlobField()

    class Meta:
        table_name = "typed_column"
        primary_key = CompositeKey("collection", "segment", "path")


class StepRow(Model):
    """One step of a change that its owner may still undo."""

    id = AutoIncrementField()
    owner = TextField()
    token = TextField()
    collection = IntegerField(index=True)
    kind = TextField()
    facts = TextField()

    class Meta:
        table_name = "undo_step"
        indexes = ((("owner", "token"), False),)


class JobRow(Model):
    name = TextField(primary_key=True)
    job = TextField()

    class Meta:
        table_name = "job"


class VersionRow(Model):
    """The texts that jobs have been saved with."""

    id = AutoIncrementField()
    author = TextField(index=True)
    saved = TextField()
    text = TextField()

    class Meta:
        table_name = "job_version"


class OriginRow(Model):
    """The job that a saved pipeline was translated from."""

    author = TextField(primary_key=True)
    origin = TextField()

    class Meta:
        table_name = "job_origin"


class RunRow(Model):
    """The history of runs."""

    id = AutoIncrementField()
    author = TextField(index=True)
    run = TextField()

    class Meta:
        table_name = "run"


class OutputRow(Model):
    """What the steps of runs wrote. `target` is a collection's full name."""

    id = AutoIncrementField()
    target = TextField(index=True)
    output = TextField()

    class Meta:
        table_name = "step_output"


class InputRow(Model):
    """What was typed in the console."""

    id = AutoIncrementField()
    text = TextField()

    class Meta:
        table_name = "console_input"


class QueryRow(Model):
    """The queries that were run in collections' tabs."""

    id = AutoIncrementField()
    source = TextField(index=True)
    query = TextField()

    class Meta:
        table_name = "query_history"


class ConnectionRow(Model):
    """A server that the window connects to. Its password is never in the workspace."""

    name = TextField(primary_key=True)
    uri = TextField()
    colour = TextField()
    is_writable = BooleanField()

    class Meta:
        table_name = "connection"


MODELS = (
    CollectionRow,
    IndexRow,
    OrderedRow,
    ColumnRow,
    TypedColumnRow,
    StepRow,
    JobRow,
    VersionRow,
    OriginRow,
    RunRow,
    OutputRow,
    InputRow,
    QueryRow,
    ConnectionRow,
)
