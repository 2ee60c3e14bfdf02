import pytest

import mapfold
from mapfold.core.editing.target import EditedCollection
from mapfold.core.namespace import Namespace
from mapfold.core.watch import Watch


@pytest.fixture(params=["workspace", "server"])
def target(request):
    """An empty collection, in a workspace and on a server."""
    if request.param == "workspace":
        yield EditedCollection(request.getfixturevalue("db"), Namespace("test", "c"), Watch())
        return
    with mapfold.open(request.getfixturevalue("mongod")) as server:
        collection = EditedCollection(server, Namespace("cleaning", "c"), Watch())
        yield collection
        server.use("cleaning").command({"dropDatabase": 1})
