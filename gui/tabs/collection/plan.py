"""One line that says how a query finds its documents, and opens into the plan's stages."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QWidget

from mapfold.core.browsing.sources import ColumnSort, Query
from mapfold.core.insight.explain.report import MANY_DOCUMENTS, PlanReport, explain, would_gain
from mapfold.core.insight.indexes.advice import IndexAdvice
from mapfold.core.insight.indexes.wording import fields_text
from mapfold.core.values.types import Document
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.plan_popup import PlanPopup, offer_text
from mapfold.gui.widgets.buttons import icon_button, link
from mapfold.gui.widgets.layout import row
from mapfold.gui.widgets.text import ElidedLabel, tooltip


class PlanLine(QWidget):
    """A query's plan in words. It stays blank for a faulty query, whose error shows elsewhere."""

    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self.popup: PlanPopup | None = None
        self._state = state
        self._planning = LatestTask(state.tasks, self)
        self._building = LatestTask(state.tasks, self)
        self._query: Query | None = None
        self._order: ColumnSort | None = None
        self._find: Document = {}
        self._report: PlanReport | None = None
        self._matches: int | None = None
        self.words = ElidedLabel()
        self.words.setAccessibleName("Query plan")
        self.words.setCursor(Qt.CursorShape.PointingHandCursor)
        self.opener = icon_button("Show the plan's stages", "chevron-up", self._open)
        self.offer = link("Create an index", self._accept_offer)
        self.stop = link("Stop building the index", self._building.abandon)
        self.setLayout(row(self.words, self.opener, self.offer, self.stop, None, gap=2))
        self._present(None)

    def text(self) -> str:
        return self.words.text()

    def describe(self, query: Query, order: ColumnSort | None = None) -> None:
        if query is not self._query:
            self._matches = None
        self._query, self._order = query, order
        command = query.found(order).command
        # A column that `find` cannot sort by is sorted afterwards, from the query's own matches.
        self._find = command if "find" in command else query.found(None).command
        self._present(None)
        database = self._state.servers.use(query.namespace)
        self._planning.start(partial(explain, database, self._find), self._present)

    def follow_order(self, order: ColumnSort | None) -> None:
        if self._query and order != self._order:
            self.describe(self._query, order)

    def note_matches(self, count: int) -> None:
        self._matches = count
        self._present(self._report)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.words.geometry().contains(event.position().toPoint()):
            self._open()

    def _present(self, report: PlanReport | None) -> None:
        self._report = report
        self.words.say(str(report.plan) if report else "")
        self.words.setAccessibleDescription(self.text())
        self.opener.setVisible(report is not None)
        self.stop.setVisible(self._building.is_running)
        self.offer.setVisible(self._is_worth_an_index() and not self._building.is_running)
        if report and report.advice.indexes and self._query:
            self.offer.setText("Create an index" + "…" * bool(self._query.namespace.connection))
            self.offer.setToolTip(tooltip(offer_text(report.advice)))

    def _is_worth_an_index(self) -> bool:
        if not (self._query and self._report and self._report.advice.indexes):
            return False
        total = self._state.contents.size_of(self._query.namespace) or 0
        # Under a limit, the count does not tell how many match.
        matches = total if self._matches is None or self._query.limit else self._matches
        return total >= MANY_DOCUMENTS and would_gain(self._report.plan, matches, total)

    def _open(self) -> None:
        if self._query and self._report:
            self.popup = PlanPopup(self._state, self._query.namespace, self._report, self)
            self.popup.accepted.connect(self._create)
            self.popup.measure(self._find)
            self.popup.open_above(self.mapToGlobal(QPoint(0, -4)))

    def _accept_offer(self) -> None:
        """On a server, the popup first says that there is no undoing it."""
        if self._query and self._query.namespace.connection:
            self._open()
        elif self._report:
            self._create(self._report.advice)

    def _create(self, advice: IndexAdvice) -> None:
        if not self._query or self._building.is_running:
            return
        name = self._query.namespace
        command = {"createIndexes": name.collection, "indexes": list(advice.indexes)}
        made = " and on ".join(map(fields_text, advice.indexes))
        self._building.task = self._state.changes.run(
            "create index",
            lambda database, watch: database.use(name.database).command(command, watch),
            lambda _: self._state.notifications.success(f"Created an index on {made}"),
            connection=name.connection,
        )
        self._building.task.ended.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self._present(self._report)
