"""The files that `load` may read: scripts in or below one folder."""

from __future__ import annotations

from pathlib import Path

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.files import load_source


def read_loaded(folder: Path, name: str) -> str:
    """The text of the file that `load(name)` means. A link that leads elsewhere is refused."""
    try:
        home = folder.resolve()
        path = (home / name.replace("\\", "/")).resolve()
    except (OSError, RuntimeError, ValueError):
        raise Error(ErrorCode.FileNotOpen, f"load: {name!r} cannot name a file") from None
    if not path.is_relative_to(home) or path.suffix.lower() != ".js":
        message = f"load reads only .js files in or below {home}, and {name} is not one"
        raise Error(ErrorCode.Unauthorized, message)
    if not path.is_file():
        raise Error(ErrorCode.FileNotOpen, f"load: there is no file {name} in {home}")
    return load_source(path)
