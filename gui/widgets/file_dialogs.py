"""Asking for files and folders. Each calls back with the answer, unless cancelled."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

from PySide6.QtCore import QFileInfo, QLibraryInfo, QSettings
from PySide6.QtGui import QAbstractFileIconProvider, QIcon
from PySide6.QtWidgets import (
    QFileDialog,
    QHeaderView,
    QSplitter,
    QToolButton,
    QTreeView,
    QWidget,
)

from mapfold.gui import theme
from mapfold.gui.widgets.dialogs import open_once

_FILE_ICONS = {
    "backButton": "arrow-left",
    "forwardButton": "arrow-right",
    "toParentButton": "arrow-up",
    "newFolderButton": "folder-plus-outline",
    "listModeButton": "view-grid-outline",
    "detailModeButton": "format-list-bulleted",
}


def ask_files(
    parent: QWidget, title: str, kinds: str, then: Callable[[list[Path]], object]
) -> None:
    dialog = _file_dialog(parent, title, f"{kinds};;All files (*)", then)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    open_once(dialog)


def ask_folder(parent: QWidget, title: str, then: Callable[[list[Path]], object]) -> None:
    dialog = _file_dialog(parent, title, "", then)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    open_once(dialog)


def ask_export(
    parent: QWidget,
    title: str,
    name: str,
    kinds: Mapping[str, str],
    then: Callable[[Path, str], object],
) -> None:
    """`kinds` are the captions of suffixes. The answer is a path, and the suffix chosen."""
    suffixes = {f"{caption} (*.{suffix})": suffix for suffix, caption in kinds.items()}
    suffix = next(iter(kinds))
    dialog: QFileDialog = _file_dialog(
        parent, title, ";;".join(suffixes), lambda paths: then(paths[0], dialog.defaultSuffix())
    )
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffixes[chosen]))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    stem = "".join("_" if letter in '/\\:*?"<>|' else letter for letter in name)
    dialog.selectFile(f"{stem}.{suffix}")
    open_once(dialog)


def wait_for_workspace() -> Path | None:
    """One to open or to create. This alone blocks, since no window is there to call back."""
    chosen: list[Path] = []
    title, kinds = "Open or create a workspace", "Workspaces (*.mapfold)"
    dialog = _file_dialog(None, title, kinds, chosen.extend)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)  # One that exists is only opened.
    dialog.setLabelText(QFileDialog.DialogLabel.Accept, "Open")
    dialog.setDefaultSuffix("mapfold")
    return chosen[0] if dialog.exec() else None


class _KindsByName(QAbstractFileIconProvider):
    """Qt's own provider opens files to tell their kind.

    Closing any descriptor of an open workspace drops this process's SQLite locks on it. The next
    worker to close it would then delete the write-ahead log, and later writes would be lost.
    """

    def icon(self, file: QFileInfo | QAbstractFileIconProvider.IconType, /) -> QIcon:
        is_file = isinstance(file, QFileInfo) and not file.isDir()
        return theme.icon("file-outline" if is_file else "folder-outline")

    def type(self, file: QFileInfo, /) -> str:
        return "Folder" if file.isDir() else f"{file.suffix().upper()} file".strip()


@cache
def _kinds_by_name() -> _KindsByName:
    """A dialog does not keep its provider alive."""
    return _KindsByName()


def _file_dialog(
    parent: QWidget | None, title: str, kinds: str, then: Callable[[list[Path]], object]
) -> QFileDialog:
    # A new dialog looks at its folder at once, so it starts in one that holds no workspace.
    dialog = QFileDialog(
        parent, title, QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), kinds
    )
    dialog.setIconProvider(_kinds_by_name())
    dialog.setDirectory(str(QSettings().value("folder", str(Path.home()))))
    _restyle(dialog)

    def chosen() -> None:
        paths = [Path(name) for name in dialog.selectedFiles()]
        QSettings().setValue("folder", str(paths[0].parent))
        then(paths)

    dialog.accepted.connect(chosen)
    return dialog


def _restyle(dialog: QFileDialog) -> None:
    """Where the system has no file dialog, Qt's own is cramped and has black icons."""
    dialog.resize(760, 480)
    for button in dialog.findChildren(QToolButton):
        if name := _FILE_ICONS.get(button.objectName()):
            button.setIcon(theme.icon(name))
    for listing in dialog.findChildren(QTreeView):
        header = listing.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    for sides in dialog.findChildren(QSplitter):
        sides.setSizes([150, 590])
