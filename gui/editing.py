"""The Edit menu acts on the widget that has the focus."""

from __future__ import annotations

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from mapfold.gui.actions import Action, Offers
from mapfold.gui.documents.table import DocumentTable
from mapfold.gui.editor.editor import CodeEditor


def editing_offers(widget: QWidget | None) -> Offers:
    if isinstance(widget, DocumentTable):
        return {Action.COPY: widget.copy}
    if not isinstance(widget, QLineEdit | QPlainTextEdit):
        return {}
    if widget.isReadOnly():
        return {Action.COPY: widget.copy}
    offers = {
        Action.UNDO: widget.undo,
        Action.REDO: widget.redo,
        Action.CUT: widget.cut,
        Action.COPY: widget.copy,
        Action.PASTE: widget.paste,
    }
    if isinstance(widget, CodeEditor):
        offers[Action.TOGGLE_COMMENT] = widget.toggle_comment
    return offers
