import pymongo
import pytest

from mapfold.core.wire.server import Server


@pytest.fixture
def server(db):
    with Server(db) as started:
        yield started


@pytest.fixture
def client(server):
    with pymongo.MongoClient(server.uri) as connected:
        yield connected
