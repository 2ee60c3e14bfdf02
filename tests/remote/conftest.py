import secrets

import pymongo
import pytest

import mapfold
from tests import servers


@pytest.fixture
def remote(secured):
    """A view on a new database of the server. Its name is `remote.default_database`."""
    with mapfold.open(secured).use(f"test_{secrets.token_hex(6)}") as database:
        yield database


@pytest.fixture(params=["db", "remote"], ids=["local", "remote"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def direct(secured, remote):
    """The same database, through pymongo."""
    with pymongo.MongoClient(secured) as client:
        yield client[remote.default_database]


@pytest.fixture(scope="package")
def pair(secured):  # That fixture skips where there is no mongod.
    """The URIs of the primary and the secondary of the replica set `pair`."""
    with servers.pair() as uris:
        yield uris
