"""Qt reads markup in labels, tooltips and titles. These keep users' text as it is."""

from __future__ import annotations

import html

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel


def label(text: str = "", role: str = "") -> QLabel:
    """A plain-text label. The style sheet gives each role its look."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    return widget


def tooltip(text: str) -> str:
    wrap = "pre-wrap" if len(text) > 80 else "pre"
    return f'<p style="white-space: {wrap}">{html.escape(text)}</p>'


def without_mnemonic(text: str) -> str:
    return text.replace("&", "&&")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
