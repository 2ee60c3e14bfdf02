"""The panel, which stays empty until it first shows, since qtconsole is slow to import."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QMargins, Qt, Signal
from PySide6.QtWidgets import QToolButton, QWidget

from mapfold.gui import theme
from mapfold.gui.actions import Action, Actions, Offers
from mapfold.gui.catalog import Catalog
from mapfold.gui.widgets.layout import column, frame, row
from mapfold.gui.widgets.text import label

if TYPE_CHECKING:
    from mapfold.gui.console.conversation import Conversation

_HINT = "Type help for the commands. Tab completes a name."
_RUNNING = "Running… Ctrl+C stops it."


class Console(QWidget):
    changed = Signal()  # Its offers.
    job_chosen = Signal(object)

    def __init__(self, catalog: Catalog, commands: Actions) -> None:
        super().__init__()
        self.conversation: Conversation | None = None
        self._catalog = catalog
        self._switch = commands[Action.CONSOLE]
        self._was_typing = False
        self._database = label(role="muted")
        self._hint = label(_HINT, "caption")
        as_job = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        as_job.setDefaultAction(commands[Action.OPEN_AS_JOB])
        hide = QToolButton()
        hide.setIcon(theme.icon("close"))
        hide.setToolTip("Hide the console")
        hide.setAccessibleName(hide.toolTip())
        hide.clicked.connect(self.toggle)
        bar = row(label("Console", "title"), self._database, None, self._hint, as_job, hide, gap=12)
        self._column = column(frame("bar", bar, QMargins(12, 4, 8, 4)))
        self.setLayout(self._column)
        self.hide()

    def offers(self) -> Offers:
        offers = {Action.CONSOLE: self.toggle}
        if conversation := self.conversation:
            if conversation.running:
                return {**offers, Action.STOP: conversation.stop}
            if job := conversation.shell.last_job:
                return {**offers, Action.OPEN_AS_JOB: partial(self.job_chosen.emit, job)}
        return offers

    def editing_offers(self) -> Offers | None:
        """What the Edit menu and Stop do, if the focus is at the prompt."""
        conversation = self.conversation
        if not conversation or self.window().focusWidget() is not conversation.terminal.text:
            return None
        return {**self.offers(), **conversation.terminal.editing_offers()}

    def toggle(self) -> None:
        self._turn(self.isHidden())

    def end(self) -> None:
        if self.conversation:
            self.conversation.close()

    def _turn(self, is_shown: bool) -> None:
        self.setVisible(is_shown)
        self._switch.setChecked(is_shown)
        if is_shown:
            (self.conversation or self._begin()).terminal.setFocus()
            self._follow_shell()

    def _begin(self) -> Conversation:
        from mapfold.gui.console.conversation import Conversation

        conversation = self.conversation = Conversation(self._catalog, self)
        conversation.changed.connect(self._follow_shell)
        conversation.left.connect(partial(self._turn, False))
        conversation.terminal.text.textChanged.connect(self._follow_typing)
        self._column.addWidget(conversation.terminal, 1)
        return conversation

    def _follow_shell(self) -> None:
        assert self.conversation
        self._database.setText(f"db: {self.conversation.shell.database_name}")
        self._hint.setText(_RUNNING if self.conversation.running else _HINT)
        self.changed.emit()

    def _follow_typing(self) -> None:
        assert self.conversation
        if self._was_typing != self.conversation.terminal.is_typing:
            self._was_typing = not self._was_typing
            self.changed.emit()
