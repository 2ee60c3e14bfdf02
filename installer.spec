"""PyInstaller's recipe: one folder with a console and a windowed executable.

Run packaging/build.py rather than PyInstaller itself, which also succeeds on a broken bundle.
"""

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

analysis = Analysis(
    ["packaging/launch.py"],
    # Resources and the icon font are found by name; chardet's compiled modules hide their imports.
    hiddenimports=["qtawesome", *collect_submodules("mapfold"), *collect_submodules("chardet")],
    datas=[
        *collect_data_files("mapfold.resources"),
        *collect_data_files("chardet"),
        *copy_metadata("mapfold"),
    ],
    excludes=["tkinter", "PyQt5", "PyQt6", "PySide2"],
)
archive = PYZ(analysis.pure)


def executable(name, *, console):
    return EXE(archive, analysis.scripts, name=name, console=console, exclude_binaries=True)


# On Windows a windowed program has no stdout, so commands and workers use the console one.
COLLECT(
    executable("mapfold", console=True),
    executable("mapfold-window", console=False),
    analysis.binaries,
    analysis.datas,
    name="mapfold",
)
