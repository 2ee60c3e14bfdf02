"""One line that says how a query finds its documents."""

from __future__ import annotations

from functools import partial

from mapfold.core.insight.explain.query import QueryPlan, explain
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.gui.state.servers import Servers
from mapfold.gui.state.tasks import LatestTask, Tasks
from mapfold.gui.widgets.text import ElidedLabel

_ADVICE = "An index on the fields that you filter or sort by can make this quicker: see Indexes."


class PlanLine(ElidedLabel):
    """A query's plan in words. It stays blank for a faulty query, whose error shows elsewhere."""

    def __init__(self, servers: Servers, tasks: Tasks) -> None:
        super().__init__()
        self._servers = servers
        self._planning = LatestTask(tasks, self)
        self.setAccessibleName("Query plan")

    def describe(self, namespace: Namespace, filter: Document, sort: Document | None) -> None:
        self.clear()
        self.setToolTip("")
        database = self._servers.use(namespace)
        work = partial(explain, database, namespace.collection, filter, sort or {})
        self._planning.start(work, self._show)

    def _show(self, plan: QueryPlan) -> None:
        self.setAccessibleDescription(str(plan))
        self.say(str(plan), f"{plan}.\n{_ADVICE}" if plan.is_slow else "")
