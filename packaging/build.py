"""Build the bundle and its archives into dist/, then check the zip. README.md has details."""

from __future__ import annotations

import platform
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from archives import write_zip
from check import check

ROOT = Path(__file__).resolve().parents[1]
BUNDLE = ROOT / "dist" / "mapfold"
# Qt ships unmodified, and strip corrupts libraries that were patched to fit in a wheel.
_UNSTRIPPED = ("PySide6", "shiboken6", "numpy", "google_crc32c")


def build() -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        folders = ["--distpath", str(BUNDLE.parent), "--workpath", scratch]
        command = [sys.executable, "-P", "-m", "PyInstaller", "-y", "--log-level=WARN", *folders]
        if subprocess.run([*command, "installer.spec"], cwd=ROOT).returncode:
            sys.exit("PyInstaller failed")
    shutil.copy(ROOT / "LICENSE", BUNDLE)
    name = f"mapfold-{version('mapfold')}-{platform.system()}-{platform.machine()}".lower()
    if sys.platform == "linux":
        _strip()
        _add_desktop_files()
        shutil.make_archive(str(BUNDLE.with_name(name)), "gztar", BUNDLE.parent, BUNDLE.name)
    elif sys.platform == "darwin":
        _move_app_in()
    archive = BUNDLE.with_name(f"{name}.zip")
    write_zip(BUNDLE, archive)
    return archive


def _strip() -> None:
    inside = BUNDLE / "_internal"
    libraries = [
        path
        for path in inside.rglob("*.so*")
        if not path.is_symlink() and not path.relative_to(inside).parts[0].startswith(_UNSTRIPPED)
    ]
    subprocess.run(["strip", "--strip-unneeded", *libraries], check=True)


def _add_desktop_files() -> None:
    (BUNDLE / "mapfold-window").symlink_to("mapfold")
    shutil.copytree(ROOT / "packaging" / "linux", BUNDLE, dirs_exist_ok=True)
    shutil.copy(ROOT / "resources" / "icons" / "mapfold.svg", BUNDLE)


def _move_app_in() -> None:
    """The application has its own copy of everything, so the folder's programs become links."""
    shutil.rmtree(BUNDLE / "_internal")
    BUNDLE.with_suffix(".app").rename(BUNDLE / "mapfold.app")
    for name in ("mapfold", "mapfold-window"):
        (BUNDLE / name).unlink()
        (BUNDLE / name).symlink_to(f"mapfold.app/Contents/MacOS/{name}")


if __name__ == "__main__":
    built = build()
    check(built)
    print(f"{built}: {built.stat().st_size / 1e6:.1f} MB")
