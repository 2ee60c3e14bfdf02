"""What the bundle leaves out, of all that PyInstaller finds."""

from __future__ import annotations

import re
import subprocess
import sys
from pathlib import Path

Entry = tuple[str, str, str]  # PyInstaller's: the name in the bundle, the source, and the kind.

UNUSED_MODULES = [
    *("PyQt5", "PyQt6", "PySide2", "tkinter", "setuptools", "pydoc_data", "PIL"),
    *("readline", "_gdbm", "_dbm"),  # Their libraries are under the GPL.
    "_uuid",  # Only time-based UUIDs use it, and its library's notice is largely the GPL.
    *(f"PySide6.Qt{name}" for name in ("DBus", "Network", "OpenGL", "OpenGLWidgets", "Test")),
    *("numpy.fft", "numpy.polynomial", "numpy.random", "numpy.testing"),
    *("pyqtgraph.examples", "pyqtgraph.opengl", "IPython", "jupyter_client"),
]
_UNUSED_LEXER = re.compile(r"pygments\.lexers\.(?!(_mapping|javascript|python)$)")
_UNUSED_FILE = re.compile(
    r"""PySide6/(Qt/)?translations/
    | qtawesome/fonts/(?!materialdesignicons6)
    | pyqtgraph/icons/peegee/
    | [^/]+\.(dist|egg)-info/  # notices.py adds what is read of these.
    """,
    re.VERBOSE,
)
_PLUGIN = re.compile(r"PySide6/(?:Qt/)?plugins/(.+)")
_USED_PLUGIN = re.compile(
    r"""platforms/(lib)?q(xcb|wayland.*|windows|cocoa|offscreen)\.
    | (iconengines|imageformats)/(lib)?qsvg
    | platforminputcontexts/lib(compose|ibus)
    | platformthemes/libqxdgdesktopportal  # The desktop's file dialogs, and its dark mode.
    | wayland-decoration-client/
    | wayland-shell-integration/libxdg-shell
    """,
    re.VERBOSE,
)
# Every Linux desktop has these, and its drivers, fonts and keymaps work best with its own.
_DESKTOP_LIBRARY = re.compile(
    r"lib(stdc\+\+|gcc_s|z|glib-2.0|gthread-2.0|dbus-1|fontconfig|freetype|X11.*|xkbcommon.*)\.so"
)


def used_modules(modules: list[Entry]) -> list[Entry]:
    return [entry for entry in modules if not _UNUSED_LEXER.match(entry[0])]


def used_files(files: list[Entry]) -> list[Entry]:
    kept = [entry for entry in files if _is_used(Path(entry[0]).as_posix())]
    return _without_orphans(kept) if sys.platform == "linux" else kept


def _is_used(name: str) -> bool:
    if plugin := _PLUGIN.match(name):
        return bool(_USED_PLUGIN.match(plugin[1]))
    return not _UNUSED_FILE.match(name)


def _without_orphans(files: list[Entry]) -> list[Entry]:
    """Keep a shared library, and the links to it, only if Python or a module or plugin needs it."""
    libraries = {
        Path(name).name: source
        for name, source, kind in files
        if kind == "BINARY" and Path(name).name.startswith("lib") and not _PLUGIN.match(name)
    }
    needed = {name for name in libraries if name.startswith("libpython")}
    waiting = [libraries[name] for name in needed] + [
        source
        for name, source, kind in files
        if kind in ("BINARY", "EXTENSION") and Path(name).name not in libraries
    ]
    while waiting:
        headers = subprocess.check_output(["objdump", "-p", waiting.pop()], text=True)
        for name in re.findall(r"NEEDED +(\S+)", headers):
            if name in libraries and name not in needed and not _DESKTOP_LIBRARY.match(name):
                needed.add(name)
                waiting.append(libraries[name])
    orphans = libraries.keys() - needed
    return [entry for entry in files if Path(entry[0]).name not in orphans]
