import shutil

import pytest
from PySide6.QtCore import QEvent, QSettings

from mapfold.core.workspace import Workspace
from mapfold.gui import app
from mapfold.gui.samples import add_samples
from tests.gui.user import User


@pytest.fixture(scope="session", autouse=True)
def _application(qapp, tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("settings"))
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
    app.prepare()


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    path = tmp_path_factory.mktemp("samples") / "samples.mapfold"
    with Workspace(path) as workspace:
        add_samples(workspace)
    return path


@pytest.fixture
def preferences():
    """The settings that the window starts with."""
    return {}


@pytest.fixture
def user(qtbot, qapp, samples, tmp_path, preferences):
    """Someone in front of a window on a fresh copy of the samples."""
    for name, value in preferences.items():
        QSettings().setValue(name, value)
    user = User(qtbot, shutil.copy(samples, tmp_path / "work.mapfold"))
    yield user
    user.leave()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    QSettings().clear()
