import secrets

import pytest

import mapfold


@pytest.fixture
def server(mongod):
    with mapfold.open(mongod).use(f"test_{secrets.token_hex(6)}") as database:
        yield database


@pytest.fixture(params=["db", "server"])
def either(request):
    return request.getfixturevalue(request.param)
