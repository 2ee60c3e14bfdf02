import shutil
import tempfile

import pytest

from tests.faults import scene


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("original") / "shop.mapfold"
    scene.make(path)
    return path


@pytest.fixture
def shop(original, tmp_path, monkeypatch):
    """A workspace alone in its folder. The test has a temporary folder of its own."""
    for name in ("home", "temporary"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    monkeypatch.setattr(tempfile, "tempdir", None)  # So that it is looked up again.
    return shutil.copy(original, tmp_path / "home" / "shop.mapfold")
