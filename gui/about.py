"""The About box: the version, and the licences of what mapfold is made with."""

from __future__ import annotations

import csv
import re
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from msgspec import Struct
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from PySide6.QtCore import Qt, qVersion
from PySide6.QtWidgets import (
    QDialogButtonBox,
    QListWidget,
    QPlainTextEdit,
    QWidget,
)

from mapfold.gui.state.tasks import Tasks
from mapfold.gui.widgets.dialogs import Dialog
from mapfold.gui.widgets.layout import DIALOG, GAP, column, row, splitter
from mapfold.gui.widgets.text import label

QT_NOTICE = (
    f"mapfold uses Qt {qVersion()} and Qt for Python, © The Qt Company Ltd. and other "
    "contributors, under the GNU Lesser General Public License, version 3. They are unmodified "
    "shared libraries, which you may replace. Their source is at https://download.qt.io."
)
ICON_NOTICE = "The icons are Material Design Icons, by Pictogrammers, under Apache-2.0."
NOTICES_FILE = "THIRD-PARTY.txt"

_LICENCE_FILE = re.compile(r"(?i)\.dist-info/.*(licen[cs]e|copying|notice)")
_LONGEST_NAME = 60  # Some packages put the whole text where the licence's name belongs.
_IS_BUNDLE = getattr(sys, "frozen", False)


class Credit(Struct, frozen=True):
    name: str
    version: str
    licence: str
    texts: tuple[str, ...]

    def __str__(self) -> str:
        heading = f"{self.name} {self.version}\n{self.licence}".strip()
        return "\n\n".join([heading, *self.texts])


def credits(packages: Iterable[metadata.Distribution]) -> list[Credit]:
    """mapfold's own comes first."""
    found = {package.name: _credit(package) for package in packages}
    return sorted(found.values(), key=lambda each: (each.name != "mapfold", each.name.lower()))


def required_packages() -> list[metadata.Distribution]:
    """mapfold, and all that installing it brings."""
    found: dict[str, metadata.Distribution] = {}
    waiting = ["mapfold"]
    while waiting:
        if (name := canonicalize_name(waiting.pop())) not in found:
            found[name] = metadata.distribution(name)
            needs = map(Requirement, found[name].requires or ())
            waiting += [need.name for need in needs if not need.marker or need.marker.evaluate()]
    return list(found.values())


def _shipped_credits() -> list[Credit]:
    # A bundle has the metadata of just those packages that it holds.
    return credits(metadata.distributions() if _IS_BUNDLE else required_packages())


def _credit(package: metadata.Distribution) -> Credit:
    fields = package.metadata
    stated = [*fields.get_all("License-Expression", []), *fields.get_all("License", [])]
    names = [name for name in stated if len(name) <= _LONGEST_NAME and name != "UNKNOWN"] or [
        line.rpartition(" :: ")[2]
        for line in fields.get_all("Classifier", [])
        if line.startswith("License ::")
    ]
    # `package.files` may look at each of thousands of files, which takes seconds on Windows.
    paths = [path for path, *_ in csv.reader((package.read_text("RECORD") or "").splitlines())]
    files = [Path(str(package.locate_file(path))) for path in paths if _LICENCE_FILE.search(path)]
    texts = tuple(file.read_bytes().decode(errors="replace").strip() for file in files)
    return Credit(package.name, package.version, ", ".join(names), texts)


class About(Dialog):
    def __init__(self, window: QWidget, tasks: Tasks) -> None:
        super().__init__(window, "About mapfold")
        self._credits: list[Credit] = []
        icon = label()
        icon.setPixmap(self.windowIcon().pixmap(56))
        self.heading = label(f"mapfold {metadata.version('mapfold')}", "heading")
        summary = label("A workbench for MongoDB-style map/reduce that needs no server.", "muted")
        self.packages = QListWidget()
        self.packages.setAccessibleName("Packages")
        self.packages.setFrameShape(QListWidget.Shape.NoFrame)
        self.packages.setSpacing(2)
        self.text = QPlainTextEdit(readOnly=True, placeholderText="Reading the licences…")
        self.text.setAccessibleName("Licence")
        self.text.document().setDocumentMargin(12)
        panes = splitter(Qt.Orientation.Horizontal, (self.packages, 1), (self.text, 3))
        where = f" {NOTICES_FILE}, beside the program, has every licence in full." * _IS_BUNDLE
        self.notice = label(
            f"{QT_NOTICE} {ICON_NOTICE}{where}", "muted", wraps=True, selectable=True
        )
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        top = row(icon, column(self.heading, summary), None, gap=2 * GAP)
        self.setLayout(column(top, panes, self.notice, buttons, grow=panes, gap=12, inset=DIALOG))
        self.resize(820, 600)

        self.packages.currentRowChanged.connect(self._show)
        buttons.rejected.connect(self.reject)
        tasks.start(
            lambda _: _shipped_credits(),
            self._list,
            lambda error: self.text.setPlainText(str(error)),
            owner=self,
        )

    def _list(self, found: list[Credit]) -> None:
        self._credits = found
        self.packages.addItems([credit.name for credit in found])
        self.packages.setCurrentRow(0)

    def _show(self, number: int) -> None:
        self.text.setPlainText(str(self._credits[number]))
