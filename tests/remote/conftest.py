import secrets

import pytest

import mapfold


@pytest.fixture
def remote(secured):
    """A view on a new database of the server. Its name is `remote.default_database`."""
    with mapfold.open(secured).use(f"test_{secrets.token_hex(6)}") as database:
        yield database


@pytest.fixture(params=["db", "remote"], ids=["local", "remote"])
def either(request):
    return request.getfixturevalue(request.param)
