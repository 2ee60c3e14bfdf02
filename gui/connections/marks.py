"""The colours, icons and words that tell servers and kinds of collection apart."""

from __future__ import annotations

from PySide6.QtGui import QIcon

from mapfold.core.browsing.kinds import CollectionKind
from mapfold.core.connections import Connection
from mapfold.gui import theme

COLOURS = ("purple", "teal", "green", "orange", "red")
KIND_ICONS = {
    CollectionKind.PLAIN: "table",
    CollectionKind.CAPPED: "table-sync",
    CollectionKind.TIME_SERIES: "chart-timeline-variant",
    CollectionKind.VIEW: "eye-outline",
}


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
