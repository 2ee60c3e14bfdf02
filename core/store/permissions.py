"""Whether this user may write to a file or a folder."""

from __future__ import annotations

import os
import secrets
import sys
from pathlib import Path


def is_writable(path: Path) -> bool:
    """Windows also has to try, since its `access` overlooks access control lists.

    Unix must not: closing any handle to a file drops the locks that SQLite holds on it.
    """
    if not os.access(path, os.W_OK):
        return False
    if sys.platform == "win32":
        flags = os.O_RDWR | os.O_BINARY
        if path.is_dir():
            path, flags = path / f".{secrets.token_hex(8)}", flags | os.O_CREAT | os.O_TEMPORARY
        try:
            os.close(os.open(path, flags))
        except OSError:
            return False
    return True
