"""MongoDB-style map/reduce on a file: `mapfold.open(path).command({...})`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mapfold.core.errors import Error
from mapfold.core.watch import Watch

if TYPE_CHECKING:
    from os import PathLike

    from mapfold.core.database import Database

__all__ = ["Error", "Watch", "open"]


def open(path: str | PathLike[str]) -> Database:
    """Open the workspace at `path`, creating it if it is absent."""
    # Imported here because every JavaScript worker loads this module and needs none of that.
    from mapfold.core.commands.local import LocalDatabase

    return LocalDatabase(path)
