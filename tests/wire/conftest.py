import pymongo
import pytest

from mapfold.core.wire.server import WireServer


@pytest.fixture
def server(db):
    with WireServer(db) as started:
        yield started


@pytest.fixture
def client(server):
    with pymongo.MongoClient(server.uri) as connected:
        yield connected
