"""A tab's code and results, side by side or stacked."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QSettings, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSizePolicy, QSplitter, QWidget

from mapfold.gui.actions import Action, Actions, Handlers

_WHOLE = 100_000  # Sizes far beyond the panes' minimums make Qt keep their proportions.
_SMALLEST = 160, 96


class TwoPanes(QSplitter):
    """Two panes that only the user resizes. Tabs with the same `name` share their arrangement."""

    changed = Signal()  # Which panes show, or how they are arranged.

    def __init__(self, actions: Actions, name: str, parent: QWidget, share: float = 0.5) -> None:
        """`share` is the code's part of the room until the user moves the divider."""
        super().__init__(parent, handleWidth=1, childrenCollapsible=False)
        self._actions, self._name, self._usual_share = actions, name, share
        self._panes: dict[Action, QWidget] = {}
        self.maximised: QWidget | None = None
        self.splitterMoved.connect(self._remember_share)

    def set_panes(self, code: QWidget, results: QWidget) -> None:
        self._panes = {Action.MAXIMISE_CODE: code, Action.MAXIMISE_RESULTS: results}
        for place, pane in enumerate(self._panes.values()):
            pane.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            pane.setMinimumSize(*_SMALLEST)
            self.insertWidget(place, pane)
        self._arrange()

    @property
    def is_stacked(self) -> bool:
        return bool(QSettings().value(f"panes/{self._name}/stacked", False, bool))

    def enabled_actions(self) -> Handlers:
        toggles = {action: partial(self._toggle, pane) for action, pane in self._panes.items()}
        return {**toggles, Action.STACK_PANES: lambda: self.set_stacked(not self.is_stacked)}

    def set_stacked(self, is_stacked: bool) -> None:
        QSettings().setValue(f"panes/{self._name}/stacked", is_stacked)
        self.maximise(None)

    def maximise(self, pane: QWidget | None) -> None:
        """Give one pane all the room, or with None show both."""
        self.maximised = pane
        if pane and not pane.isAncestorOf(self.window().focusWidget()):
            pane.show()
            pane.setFocus()
        self._arrange()
        self.changed.emit()

    def reveal(self, pane: QWidget) -> None:
        """Show both panes, if the other one is maximised."""
        if self.maximised not in (None, pane):
            self.maximise(None)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._arrange()

    @property
    def _share_key(self) -> str:
        return f"panes/{self._name}/{'height' if self.is_stacked else 'width'}"

    def _toggle(self, pane: QWidget) -> None:
        self.maximise(None if self.maximised is pane else pane)

    def _arrange(self) -> None:
        is_stacked = self.is_stacked
        self.setOrientation(Qt.Orientation.Vertical if is_stacked else Qt.Orientation.Horizontal)
        for pane in self._panes.values():
            pane.setVisible(self.maximised in (None, pane))
        share = QSettings().value(self._share_key, self._usual_share, float)
        assert isinstance(share, float)
        self.setSizes([round(share * _WHOLE), round((1 - share) * _WHOLE)])
        if self.isVisible():  # The switches belong to the window, and so to the tab in front.
            self._actions[Action.STACK_PANES].setChecked(is_stacked)
            for action, pane in self._panes.items():
                self._actions[action].setChecked(self.maximised is pane)

    def _remember_share(self) -> None:
        code, results = self.sizes()
        QSettings().setValue(self._share_key, code / (code + results))
