import pytest

from mapfold.core.transfer.importing import import_file
from mapfold.core.transfer.options import ImportOptions


@pytest.fixture
def stored(db):
    """A collection's documents, without the `_id`s that the workspace made up."""

    def documents(collection="rows", *, ids=False):
        found = list(db.rows(db.command({"find": collection})))
        return found if ids else [{n: v for n, v in d.items() if n != "_id"} for d in found]

    return documents


@pytest.fixture
def load(db, tmp_path):
    """Save some text or bytes as a file, and import it into the collection `rows`."""

    def run(content, name="rows.csv", *, drop=True, watch=None, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        settings = ImportOptions(**options)
        return import_file(db, path, "rows", drop=drop, options=settings, watch=watch)

    return run
