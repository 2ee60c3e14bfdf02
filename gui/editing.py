"""The Edit menu acts on the widget that has the focus."""

from __future__ import annotations

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from mapfold.gui.actions import Action, Offers
from mapfold.gui.documents.table import DocumentTable
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.tabs import Tab


def editing_offers(widget: QWidget | None) -> Offers:
    """Those of the widget and of all that hold it. The innermost has the last word."""
    offers = dict(_text_offers(widget))
    while widget is not None and not isinstance(widget, Tab):
        if own := getattr(widget, "offers", None):
            offers = {**own(), **offers}
        widget = widget.parentWidget()
    return offers


def _text_offers(widget: QWidget | None) -> Offers:
    if isinstance(widget, DocumentTable):
        return {Action.COPY: widget.copy}
    if not isinstance(widget, QLineEdit | QPlainTextEdit):
        return {}
    if widget.isReadOnly():
        return {Action.COPY: widget.copy}
    offers = {Action.CUT: widget.cut, Action.COPY: widget.copy, Action.PASTE: widget.paste}
    # In a one-line box with nothing to take back, Undo is left to the data.
    if isinstance(widget, QPlainTextEdit) or widget.isUndoAvailable() or widget.isRedoAvailable():
        offers |= {Action.UNDO: widget.undo, Action.REDO: widget.redo}
    if isinstance(widget, CodeEditor):
        offers[Action.TOGGLE_COMMENT] = widget.toggle_comment
    return offers
