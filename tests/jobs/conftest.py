import pytest

from mapfold.core.workspace import Workspace
from tests.jobs.scripts import ORDERS


@pytest.fixture
def workspace(tmp_path):
    with Workspace(tmp_path / "shop.mapfold") as opened:
        opened.database.command({"insert": "orders", "documents": ORDERS})
        yield opened
