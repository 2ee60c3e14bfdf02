"""Colours, fonts and icons, in light and dark."""

from __future__ import annotations

from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from mapfold.gui.glyphs import Glyph

RESOURCES = Path(str(files("mapfold.resources")))

_LIGHT_AND_DARK = {
    "window": ("#f5f6f8", "#1b1d22"),
    "surface": ("#ffffff", "#23262d"),
    "hover": ("#e9ebf0", "#2e323b"),
    "grid": ("#eef0f3", "#2c3038"),
    "border": ("#dfe2e8", "#353943"),
    "outline": ("#ccd1da", "#454b57"),
    "text": ("#1d2330", "#e3e6ec"),
    "muted": ("#5b6577", "#a0a8b7"),
    "faint": ("#929aa9", "#737c8c"),
    "accent": ("#3d63dd", "#86a4ff"),
    "primary": ("#3d63dd", "#4569de"),
    "primary_hover": ("#3255c6", "#577aea"),
    "on_primary": ("#ffffff", "#ffffff"),
    "selection": ("#dfe7fd", "#2f3d66"),
    "current_line": ("#f5f7fc", "#292d36"),
    "error": ("#c42b35", "#ff8d92"),
    "error_tint": ("#fdecec", "#43282d"),
    "warning": ("#946200", "#e8b964"),
    "warning_tint": ("#fdf5e1", "#3b3424"),
    "success": ("#17753f", "#8fd19e"),
    "success_tint": ("#e4f5ea", "#24382c"),
    "match": ("#fbeaa7", "#5a4d22"),
    "current_match": ("#f9c866", "#8a6420"),
    "toast": ("#272c38", "#414857"),
    "toast_link": ("#a9bfff", "#b7c9ff"),
    "toast_success": ("#8fd19e", "#8fd19e"),
    "keyword": ("#8839c7", "#cf9cf5"),
    "builtin": ("#2450c8", "#86b0ff"),
    "string": ("#17753f", "#8fd19e"),
    "number": ("#b0540b", "#f2b277"),
    "comment": ("#6f7889", "#8891a1"),
    "read": ("#9aa8c2", "#6d7a94"),
    "map": ("#3d63dd", "#86a4ff"),
    "reduce": ("#1fa39a", "#4fc7bd"),
    "finalize": ("#9b5fd6", "#c49af0"),
    "write": ("#e3a132", "#e8b964"),
    "red": ("#cf3341", "#ff8d92"),
    "red_tint": ("#fde6e7", "#46282e"),
    "orange": ("#c2610c", "#f5a962"),
    "orange_tint": ("#fdecd9", "#433122"),
    "green": ("#1c8448", "#7fd197"),
    "green_tint": ("#def3e5", "#223a2b"),
    "teal": ("#0c8390", "#5ccbd6"),
    "teal_tint": ("#d9f2f4", "#1e393e"),
    "purple": ("#8a45cf", "#c9a0f5"),
    "purple_tint": ("#efe4fb", "#372b4a"),
    "other": ("#d3d8e2", "#454b57"),
}
_Role = QPalette.ColorRole
_PALETTE = {
    "window": (_Role.Window, _Role.Button, _Role.AlternateBase),
    "surface": (_Role.Base, _Role.ToolTipBase),
    "text": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.HighlightedText),
    "faint": (_Role.PlaceholderText,),
    "selection": (_Role.Highlight,),
    "accent": (_Role.Accent, _Role.Link),
}
_SCHEMES = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}

# Changed in place, so that the icons which hold these colours follow the theme.
_colours = {name: QColor(light) for name, (light, _) in _LIGHT_AND_DARK.items()}


def application() -> QApplication:
    instance = QApplication.instance()
    assert isinstance(instance, QApplication)
    return instance


def colour(name: str) -> QColor:
    return _colours[name]


@cache
def icon(name: str, tint: str = "muted") -> QIcon:
    """One of the Material Design icons."""
    return QIcon(Glyph(name, colour(tint), colour("faint")))


def code_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setFamilies(["Menlo", "Cascadia Mono", "Consolas", "DejaVu Sans Mono", font.family()])
    font.setPixelSize(13)
    return font


def chosen() -> str:
    """The theme that the user picked: "light", "dark" or "system"."""
    return str(QSettings().value("theme", "system"))


def choose(name: str) -> None:
    QSettings().setValue("theme", name)
    QApplication.styleHints().setColorScheme(_SCHEMES.get(name, Qt.ColorScheme.Unknown))
    apply()


def apply() -> None:
    """Paint the application in the chosen theme."""
    dark = _SCHEMES.get(chosen(), QApplication.styleHints().colorScheme()) == Qt.ColorScheme.Dark
    values = {name: pair[dark] for name, pair in _LIGHT_AND_DARK.items()}
    files = [RESOURCES / "window.qss", *sorted((RESOURCES / "styles").glob("*.qss"))]
    template = Template("\n".join(file.read_text(encoding="utf-8") for file in files))
    sheet = template.substitute(values, icons=(RESOURCES / "icons").as_posix())
    if sheet == application().styleSheet():
        return
    for name, value in values.items():
        _colours[name].setRgba(QColor(value).rgba())
    # Replacing one sheet by another restyles each widget once for every ancestor that it has.
    application().setStyleSheet("")

    palette = QPalette(colour("window"))
    for name, roles in _PALETTE.items():
        for role in roles:
            palette.setColor(role, colour(name))
    for role in _PALETTE["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, colour("faint"))
    QApplication.setPalette(palette)
    application().setStyleSheet(sheet)
