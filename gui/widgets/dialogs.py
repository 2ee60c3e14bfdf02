"""Questions for the user. None blocks: each calls back with the answer, unless cancelled."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping
from functools import cache
from pathlib import Path

from PySide6.QtCore import QFileInfo, QLibraryInfo, QSettings, Qt, QTimer
from PySide6.QtGui import QAbstractFileIconProvider, QIcon
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QSplitter,
    QToolButton,
    QWidget,
)

from mapfold.gui import theme
from mapfold.gui.widgets.fields import captioned
from mapfold.gui.widgets.layout import GAP, column
from mapfold.gui.widgets.text import label

_FILE_ICONS = {
    "backButton": "arrow-left",
    "forwardButton": "arrow-right",
    "toParentButton": "arrow-up",
    "newFolderButton": "folder-plus-outline",
    "listModeButton": "view-grid-outline",
    "detailModeButton": "format-list-bulleted",
}


def ask(
    parent: QWidget,
    question: str,
    answers: Mapping[str, Callable[[], object]],
    *,
    is_safe: bool = True,
) -> None:
    """Offer each answer as a button, beside Cancel. Enter gives the first if that is safe."""
    box = _question(parent, question, answers)
    if not is_safe:
        box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    _open(box)


def confirm(
    parent: QWidget,
    question: str,
    verb: str,
    then: Callable[[], object],
    otherwise: Callable[[], object] = lambda: None,
) -> None:
    """Ask before something that Undo cannot take back; for the rest, `ask`. Enter cancels."""
    box = _question(parent, f"{question} This cannot be undone.", {verb: then})

    def finished() -> None:
        if box.buttonRole(box.clickedButton()) != QMessageBox.ButtonRole.AcceptRole:
            otherwise()

    box.finished.connect(finished)
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    _open(box)


def _question(
    parent: QWidget, question: str, answers: Mapping[str, Callable[[], object]]
) -> QMessageBox:
    box = QMessageBox(parent, text=question, textFormat=Qt.TextFormat.PlainText)
    box.setWindowTitle("mapfold")
    for caption, answer in answers.items():
        button = box.addButton(caption, QMessageBox.ButtonRole.AcceptRole)
        # Queued, so that the box has closed before the answer asks anything further.
        button.clicked.connect(lambda _=False, answer=answer: _soon(parent, answer))
    box.addButton(QMessageBox.StandardButton.Cancel)
    return box


def ask_name(
    parent: QWidget,
    title: str,
    name: str,
    taken: Container[str],
    then: Callable[[str], object],
    warning: str = "",
) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setMinimumWidth(380)
    field = QLineEdit(name)
    field.selectAll()
    objection = label(role="error")
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    accept = buttons.addButton(title, QDialogButtonBox.ButtonRole.AcceptRole)
    accept.setDefault(True)
    layout = column(captioned("Name", field), objection, buttons, gap=GAP // 2)
    layout.setContentsMargins(16, 16, 16, 16)
    if warning:
        layout.insertWidget(1, label(warning, "finality"))
    dialog.setLayout(layout)

    def judge(text: str) -> None:
        objection.setText("That name is taken." if text.strip() in taken else "")
        accept.setEnabled(bool(text.strip()) and not objection.text())

    field.textChanged.connect(judge)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    dialog.accepted.connect(lambda: then(field.text().strip()))
    _open(dialog)


def ask_files(
    parent: QWidget, title: str, kinds: str, then: Callable[[list[Path]], object]
) -> None:
    dialog = _file_dialog(parent, title, f"{kinds};;All files (*)", then)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    _open(dialog)


def ask_folder(parent: QWidget, title: str, then: Callable[[list[Path]], object]) -> None:
    dialog = _file_dialog(parent, title, "", then)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    _open(dialog)


def ask_destination(
    parent: QWidget, title: str, name: str, suffix: str, then: Callable[[Path], object]
) -> None:
    ask_export(parent, title, name, {suffix: f"{suffix.upper()} files"}, lambda path, _: then(path))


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
    _open(dialog)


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
    parent: QWidget, title: str, kinds: str, then: Callable[[list[Path]], object]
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
    for sides in dialog.findChildren(QSplitter):
        sides.setSizes([150, 590])


def _soon(owner: QWidget, call: Callable[[], object]) -> None:
    QTimer.singleShot(0, owner, call)


def _open(dialog: QDialog) -> None:
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
