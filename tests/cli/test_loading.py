import subprocess
import sys

SLOW = {"numpy", "pymongo", "pyqtgraph", "qtawesome", "qtconsole", "qtpy", "keyring"}


def test_the_window_starts_without_the_slow_libraries():
    code = "import sys, mapfold.gui.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "mapfold.gui.window" in loaded
    assert not SLOW.intersection(loaded)
