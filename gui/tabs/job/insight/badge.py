"""How the last check came out, beside a run's statistics."""

from __future__ import annotations

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QToolButton

from mapfold.core.errors import ErrorCode
from mapfold.core.insight.check.report import CheckReport
from mapfold.core.wording import counted
from mapfold.gui import theme
from mapfold.gui.tabs.job.insight.async_result import AsyncResult
from mapfold.gui.tabs.job.insight.check import verdict
from mapfold.gui.widgets.fields import restyle
from mapfold.gui.widgets.text import tooltip


class Badge(QToolButton):
    def __init__(self, checking: AsyncResult[CheckReport]) -> None:
        super().__init__(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._checking = checking
        self.setIconSize(QSize(14, 14))
        self.hide()
        checking.changed.connect(self._present)
        checking.context.changed.connect(self._present)

    def _present(self) -> None:
        checking, report = self._checking, self._checking.answer
        if checking.asked is None:
            self.hide()
        elif checking.is_stale:
            self._say("Check is out of date", "history", "muted", "Click to check again.")
        elif checking.is_running:
            self._say("Checking…", "dots-horizontal", "muted", "Trying other orders and groupings.")
        elif report and report.findings:
            summaries = "\n".join(finding.summary for finding in report.findings)
            self._say(counted(len(report.findings), "fault"), "alert-circle", "error", summaries)
        elif report:
            text, tone = verdict(report)
            icon = "check" if tone == "success" else "help-circle-outline"
            self._say(text, icon, tone, "Click to see what was tried.")
        elif checking.error and checking.error.code != ErrorCode.Interrupted:
            self._say("Not checked", "help-circle-outline", "muted", str(checking.error))
        else:
            self.hide()

    def _say(self, text: str, icon: str, tone: str, tip: str) -> None:
        if text != self.text():
            self.setText(text)
            self.setIcon(theme.icon(icon, tone))
            restyle(self, "tone", tone)
        self.setToolTip(tooltip(tip))
        self.show()
