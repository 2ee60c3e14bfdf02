"""What the sidebar remembers about one workspace, among the user's settings."""

from __future__ import annotations

import json
import uuid
from pathlib import Path

from PySide6.QtCore import QSettings


class SidebarMemory:
    """`folders` are those opened from disk. `folding` says which branches the user left open."""

    def __init__(self, workspace: Path) -> None:
        self._key = f"sidebar/{uuid.uuid5(uuid.NAMESPACE_URL, workspace.resolve().as_uri()).hex}"
        stored = json.loads(str(QSettings().value(self._key, "{}")))
        self.folders = [Path(name) for name in stored.get("folders", [])]
        self.folding: dict[tuple[str, ...], bool] = {
            tuple(keys): is_open for keys, is_open in stored.get("folding", [])
        }

    def save(self) -> None:
        stored = {"folders": [*map(str, self.folders)], "folding": [*self.folding.items()]}
        QSettings().setValue(self._key, json.dumps(stored))
