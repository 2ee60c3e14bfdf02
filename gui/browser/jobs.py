"""The sidebar's lines for saved jobs, in their folders."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QWidget

from mapfold.core.javascript.script.kinds import kind_of
from mapfold.gui.browser.nodes import Choices, Node, remark
from mapfold.gui.connections.marks import colour_of
from mapfold.gui.state.contents import JobName
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets import dialogs
from mapfold.gui.widgets.dialogs import Dialog
from mapfold.gui.widgets.fields import captioned
from mapfold.gui.widgets.layout import DIALOG, GAP, column
from mapfold.gui.widgets.script_kinds import SCRIPT_ICONS
from mapfold.gui.widgets.text import label

Moves = dict[str, str]  # Each job's name, with its new folder.
_Parts = tuple[str, ...]


def folder_path(*paths: str) -> str:
    """The paths joined, without empty parts or spaces around a part."""
    return "/".join(part for path in paths for part in _parts(path))


class JobNodes:
    """A folder exists while it holds a job."""

    def __init__(
        self, state: WindowState, parent: QWidget, move: Callable[[Moves], object]
    ) -> None:
        self._state, self._parent, self._move = state, parent, move

    def roots(self) -> Iterator[Node]:
        """Queries has a branch once there is one."""
        jobs = self._state.contents.jobs
        places = {name: _parts(path) for name, path in self._state.contents.job_folders.items()}
        queries = {name: places.pop(name) for name in jobs if kind_of(jobs[name].text) == "query"}
        children = partial(self._inside, (), places)
        yield Node("Jobs", "script-text-outline", role="root", children=children, job_folder="")
        if queries:
            children = partial(self._inside, (), queries)
            yield Node("Queries", "bookmark-outline", role="root", children=children, job_folder="")

    def ask_for_folder(self, name: str) -> None:
        places = self._state.contents.job_folders
        folders = {_parts(path) for path in places.values()}
        known = {"/".join(parts[: depth + 1]) for parts in folders for depth in range(len(parts))}
        dialog, field = Dialog(self._parent, "Move to folder"), QComboBox(editable=True)
        dialog.setMinimumWidth(380)
        field.addItems(["", *sorted(known, key=str.casefold)])
        field.setCurrentText(places.get(name, ""))
        if completer := field.completer():
            completer.setCaseSensitivity(Qt.CaseSensitivity.CaseSensitive)
        advice = "Choose one, or name a new one, such as Reports/Daily. Leave it empty for none."
        buttons, _ = dialogs.dialog_buttons(dialog, "Move")
        parts = captioned("Folder", field), label(advice, "caption", wraps=True), buttons
        dialog.setLayout(column(*parts, gap=GAP, inset=DIALOG))
        dialog.accepted.connect(lambda: self._move({name: folder_path(field.currentText())}))
        dialog.open()

    def _inside(self, home: _Parts, places: dict[str, _Parts]) -> Iterator[Node]:
        """`places` are the jobs in and below the folder `home`, with their paths from there."""
        folders = {parts[0] for parts in places.values() if parts}
        for folder in sorted(folders, key=lambda name: (name.casefold(), name)):
            held = {name: parts[1:] for name, parts in places.items() if parts[:1] == (folder,)}
            yield Node(
                folder,
                "folder-outline",
                key=f"folder {folder}",
                search=folder,
                children=partial(self._inside, (*home, folder), held),
                choices=partial(self._folder_choices, home, folder, held),
                job_folder=folder_path(*home, folder),
                jobs={name: folder_path(folder, *parts) for name, parts in held.items()},
            )
        yield from (self._job(name) for name, parts in places.items() if not parts)
        if not places:
            yield remark("Save a job to keep it here")

    def _job(self, name: str) -> Node:
        job = self._state.contents.jobs.get(name)
        tint = colour_of(self._state.servers.connections.get(job.connection) if job else None)
        target, key = JobName(name), f"job {name}"
        icon = SCRIPT_ICONS[kind_of(job.text if job else "")]
        icon = "sigma" if job and job.summary else icon
        return Node(name, icon, tint, key, name, about=name, target=target, jobs={name: ""})

    def _folder_choices(self, home: _Parts, folder: str, held: dict[str, _Parts]) -> Choices:
        def rename(new: str) -> None:
            self._move({name: folder_path(*home, new, *parts) for name, parts in held.items()})

        ask = partial(dialogs.ask_name, self._parent, "Rename folder", folder, (), rename)
        return {"Rename folder…": ask, "Remove the folder, keep its jobs": partial(rename, "")}


def _parts(path: str) -> _Parts:
    return tuple(filter(None, map(str.strip, path.split("/"))))
