"""Build the bundle into dist/mapfold, then check it. packaging/README.md has the details."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

from check import check

ROOT = Path(__file__).resolve().parents[1]


def build() -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        folders = ["--distpath", str(ROOT / "dist"), "--workpath", scratch]
        command = [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level=WARN", *folders]
        if subprocess.run([*command, "installer.spec"], cwd=ROOT).returncode:
            sys.exit("PyInstaller failed")
    return ROOT / "dist" / "mapfold"


if __name__ == "__main__":
    check(build())
