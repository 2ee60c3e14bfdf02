"""Open tabs, kept in a folder beside the workspace, so that they never wait for its write lock."""

from __future__ import annotations

import dataclasses
import json
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtCore import QLockFile

from mapfold.core.errors import Error, ErrorCode
from mapfold.gui.saving import write_file
from mapfold.gui.tabs.kinds import TAB_KINDS
from mapfold.gui.tabs.tab import Draft

_TYPES = {kind.draft.kind: kind.draft for kind in TAB_KINDS}


class Drafts:
    """The draft files. Each window locks its own, and inherits those whose windows are gone."""

    def __init__(self, workspace: Path) -> None:
        workspace = workspace.resolve()
        self._folder = workspace.with_name(f"{workspace.name}-drafts")
        self._path = self._folder / f"{uuid.uuid4().hex}.json"
        self._failure = f"Unsaved work cannot be kept in {self._folder}"
        self._lock = _lock_for(self._path)
        self._inherited: dict[Path, QLockFile] = {}

    def inherit(self) -> tuple[list[Draft], list[Path]]:
        """The tabs left by earlier windows, and the files that could not be read."""
        drafts, unreadable = [], []
        for path in sorted(self._folder.glob("*.json")):
            if (lock := _lock_for(path)).tryLock(0):
                try:
                    drafts += [_draft(fields) for fields in json.loads(path.read_bytes())]
                    self._inherited[path] = lock
                except (OSError, ValueError, TypeError, KeyError):
                    unreadable.append(path)
                    lock.unlock()
        return drafts, unreadable

    def write(self, drafts: list[Draft]) -> None:
        try:
            if drafts:
                fields = [{"kind": draft.kind, **dataclasses.asdict(draft)} for draft in drafts]
                self._replace(json.dumps(fields).encode())
            elif self._path.exists():
                self._path.unlink()
            for path in list(self._inherited):
                path.unlink(missing_ok=True)
                self._inherited.pop(path).unlock()
        except OSError as error:
            raise Error(ErrorCode.FileStreamFailed, f"{self._failure}: {error.strerror}") from None

    def close(self) -> None:
        for lock in (self._lock, *self._inherited.values()):
            lock.unlock()
        with suppress(OSError):  # It stays unless it is empty.
            self._folder.rmdir()

    def _replace(self, content: bytes) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        if not self._lock.isLocked():
            self._lock.tryLock(0)
        write_file(self._path, content, self._failure)


def _lock_for(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # Only the end of its process frees a lock, however old it is.
    return lock


def _draft(fields: Any) -> Draft:
    unnamed = "job" if "job" in fields else "collection"  # Format 1 does not name the kind.
    rest = {**fields}
    draft: Draft = _TYPES[rest.pop("kind", unnamed)].from_json(rest)
    return draft
