"""What it takes to open a script's tab again."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from mapfold.core.javascript.script.kinds import ScriptKind
from mapfold.core.jobs.files import ScriptFile
from mapfold.core.jobs.library import SavedJob
from mapfold.core.jobs.script import Script
from mapfold.core.store import format_1
from mapfold.gui.state.contents import JobName
from mapfold.gui.tabs.script.document import ScriptDocument
from mapfold.gui.tabs.script.storage import ScriptStorage
from mapfold.gui.tabs.tab import Draft, DraftSummary
from mapfold.gui.widgets.script_kinds import SCRIPT_ICONS


@dataclass(frozen=True)
class ScriptDraft(Draft):
    """The job is saved under `name`, or in the file at `path`, or not yet.

    `text` is None unless it has changes that are not saved, or is saved nowhere. `file_hex` is
    then the file that the changes were made to.
    """

    kind = "job"
    title: str
    author: str
    text: str | None = None
    is_modified: bool = False
    parameters: dict[str, str] = field(default_factory=dict)
    connection: str = ""
    database: str = ""
    name: str | None = None
    path: str | None = None
    file_hex: str | None = None
    breakpoints: list[list[Any]] = field(default_factory=list)  # Each a line and a condition.
    script_kind: ScriptKind = "job"
    origin: dict[str, Any] | None = None  # A pipeline's `Origin`.
    # For a tab that replaces one of another kind: where the caret was, and what Undo gives.
    caret: int = 0
    earlier_text: str | None = None

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        return cls(**(_from_format_1(**fields) if "job" in fields else fields))

    def summary(self) -> DraftSummary:
        subject = None if self.name is None else JobName(self.name)
        path = None if self.path is None else Path(self.path)
        icon = SCRIPT_ICONS[self.script_kind]
        return DraftSummary(self.title, icon, subject, path, self.connection, self.is_modified)

    def with_script(self, rewrite: Callable[[str, Script], str]) -> Self:
        if self.text is None:
            return self
        script = Script(self.text, connection=self.connection, database=self.database)
        return replace(self, text=rewrite(self.author, script))


def draft_of(storage: ScriptStorage, document: ScriptDocument, is_current: bool) -> ScriptDraft:
    script, location, is_modified = document.script, storage.location, storage.is_modified
    file = location if isinstance(location, ScriptFile) else None
    return ScriptDraft(
        is_current,
        storage.title,
        storage.author,
        text=script.text if is_modified or not location else None,
        is_modified=is_modified,
        parameters=dict(script.parameters),
        connection=script.connection,
        database=script.database,
        name=location.name if isinstance(location, SavedJob) else None,
        path=str(file.path) if file else None,
        file_hex=file.content.hex() if file and is_modified else None,
        script_kind=document.kind,
    )


def _from_format_1(job: Any, saved: Any, shown_hex: object = None, **plain: Any) -> dict[str, Any]:
    """Changes to a file's job become a new job: their text lacks the rest of the file."""
    is_modified = job != saved
    path = None if is_modified else plain.get("path")
    is_kept_elsewhere = not is_modified and (path or plain.get("name"))
    text = None if is_kept_elsewhere else format_1.script_text(job)
    return {
        **plain,
        "text": text,
        "is_modified": is_modified,
        "path": path,
        "connection": job["connection"],
    }
