"""The colours and words that tell a server from the workspace."""

from __future__ import annotations

from PySide6.QtGui import QIcon

from mapfold.core.connections import Connection
from mapfold.gui import theme

COLOURS = ("purple", "teal", "green", "orange", "red")


def colour_of(connection: Connection | None) -> str:
    """Its name in the theme."""
    return connection.colour if connection and connection.colour in COLOURS else "muted"


def connection_icon(icon: str, connection: Connection | None) -> QIcon:
    return theme.icon(icon, colour_of(connection))


def read_only_reason(name: str) -> str:
    return f"{name} is read-only. Press “Allow writing” to change its data."


def no_undo_warning(name: str) -> str:
    """What to say before a change on the connection `name`, and nothing for the workspace."""
    return f"This changes the server “{name}”, and cannot be undone." if name else ""
