import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import settings

import mapfold
from mapfold.cli import main
from mapfold.core.signals import handling
from tests import servers

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _children_get_signals():
    """A child inherits what `nohup` or `&` has us ignore, but not a handler that does nothing."""
    ignored = [
        number
        for number in signal.Signals
        if number.name in ("SIGHUP", "SIGINT") and signal.getsignal(number) == signal.SIG_IGN
    ]
    with handling(ignored, lambda *_: None):
        yield


@pytest.fixture
def db(tmp_path):
    with mapfold.open(tmp_path / "test.mapfold") as database:
        yield database


@pytest.fixture(scope="session")
def shared():
    """The public data beside the checkout, which is no part of the project."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data" / "zips.json.gz").is_file():  # Other folders have that name too.
        pytest.skip("there is no public data beside the checkout")
    return folder


@pytest.fixture(scope="session")
def public(shared, tmp_path_factory):
    """The path of a workspace with a collection for each public data set. Copy it to change it."""
    path = tmp_path_factory.mktemp("public") / "public.mapfold"
    assert main(["import", str(path), *map(str, sorted((shared / "data").glob("*.gz")))]) == 0
    return path


@pytest.fixture(scope="session")
def mongod():
    """The URI of a real server."""
    if not shutil.which("mongod"):
        pytest.skip("there is no mongod on the PATH")
    with servers.mongod() as uri:
        yield uri


@pytest.fixture(scope="session")
def secured():
    """The URI of a real server with authentication. Its password needs escaping."""
    if not shutil.which("mongod"):
        pytest.skip("there is no mongod on the PATH")
    with servers.secured(*servers.FAIL_POINTS) as uri:
        yield uri
