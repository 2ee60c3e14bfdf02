import shutil

import pytest

from tests.faults import scene


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("original") / "shop.mapfold"
    scene.make(path)
    return path


@pytest.fixture
def shop(original, tmp_path, monkeypatch):
    """A workspace alone in its folder. Child processes get a temporary folder of their own."""
    for name in ("home", "temporary"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    return shutil.copy(original, tmp_path / "home" / "shop.mapfold")
