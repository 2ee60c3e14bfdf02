"""MongoDB-style map/reduce on a file or a server: `mapfold.open(path).command({...})`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.watch import Watch

if TYPE_CHECKING:
    from os import PathLike

    from mapfold.core.database import Database

__all__ = ["Error", "Watch", "open"]


def open(path: str | PathLike[str], *, read_only: bool = False) -> Database:
    """Open the server that a `mongodb://` URI names, or a workspace, which is created if absent."""
    # Imported here because every JavaScript worker loads this module and needs none of that.
    if isinstance(path, str) and "://" in path:
        from mapfold.core.remote.database import RemoteDatabase

        return RemoteDatabase(path, read_only=read_only)
    from mapfold.core.credentials import mistyped_uri, resembles_uri

    if resembles_uri(path):
        raise mistyped_uri()
    if read_only:
        raise Error(ErrorCode.InvalidOptions, "read_only is for a server's URI, not a workspace")
    from mapfold.core.commands.local import LocalDatabase

    return LocalDatabase(path)
