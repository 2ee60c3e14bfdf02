"""PyInstaller's recipe: one folder with a console and a windowed executable.

Run packaging/build.py rather than PyInstaller itself, which also succeeds on a broken bundle.
"""

import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

sys.path.insert(0, str(Path(SPECPATH, "packaging")))
import contents
import macos
import notices

analysis = Analysis(
    ["packaging/launch.py"],
    # Commands, resources and the icon font are found by name; chardet's compiled modules hide
    # their imports.
    hiddenimports=["qtawesome", *collect_submodules("mapfold"), *collect_submodules("chardet")],
    datas=[*collect_data_files("mapfold.resources"), *collect_data_files("chardet")],
    excludes=contents.UNUSED_MODULES,
    runtime_hooks=["packaging/without_opengl.py"],
)
modules = contents.used_modules(analysis.pure)
files = contents.used_files([*analysis.binaries, *analysis.datas])
packages = notices.packages_of([*modules, *files])
archive = PYZ(modules)


def executable(name, *, console):
    icon = "packaging/mapfold.ico" if sys.platform == "win32" else None
    return EXE(
        archive, analysis.scripts, name=name, console=console, icon=icon, exclude_binaries=True
    )


# On Windows a windowed program has no stdout, so commands and workers use the console one.
# Linux knows no such difference, and there build.py makes the second a link.
executables = [executable("mapfold", console=True)]
if sys.platform != "linux":
    executables.append(executable("mapfold-window", console=False))

folder = COLLECT(*executables, files, notices.metadata_files(packages), name="mapfold")
notices.write(Path(folder.name), packages, files)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="mapfold.app",
        icon="packaging/mapfold.ico",  # PyInstaller converts it, with Pillow.
        bundle_identifier=macos.IDENTIFIER,
        version=version("mapfold"),
        info_plist=macos.INFO,
    )
