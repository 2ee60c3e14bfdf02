"""Each collection's layout of columns, among the user's settings."""

from __future__ import annotations

import uuid
from pathlib import Path

from PySide6.QtCore import QSettings

from mapfold.core.browsing.layout import ColumnLayout
from mapfold.core.namespace import Namespace


class LayoutMemory:
    def __init__(self, workspace: Path, namespace: Namespace) -> None:
        names = (namespace.connection, namespace.database, namespace.collection)
        address = f"{workspace.resolve().as_uri()}#{names}"
        self._key = f"columns/{uuid.uuid5(uuid.NAMESPACE_URL, address).hex}"
        stored = QSettings().value(self._key, ColumnLayout().to_json())
        self.layout = ColumnLayout.from_json(str(stored))

    def save(self) -> None:
        QSettings().setValue(self._key, self.layout.to_json())
