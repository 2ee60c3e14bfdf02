"""The notices under a collection's documents, for conditions that do not fit their fields."""

from __future__ import annotations

from dataclasses import replace

from mapfold.core.namespace import Namespace
from mapfold.core.summaries.choices import Summary
from mapfold.core.summaries.conditions import query_notices
from mapfold.core.summaries.fields import Fields
from mapfold.gui.query.fields import SampledFields
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.summary.notices import NoticeList


class QueryTypeWarnings(NoticeList):
    """Notices whose remedies only change the query, since `find` converts no field."""

    def __init__(self, state: WindowState, namespace: Namespace) -> None:
        super().__init__()
        self._namespace, self._query = namespace, ""
        self._sample = SampledFields(state, self)
        self._sample.loaded.connect(self._show)

    def check(self, query: str) -> None:
        self._query = query
        if query:
            self._sample.load(self._namespace)
        else:
            self._show()

    def _show(self) -> None:
        asked = Summary(self._namespace.collection, self._query)
        self.show_notices(
            replace(notice, remedies=_without_conversions(notice.remedies))
            for notice in query_notices(asked, Fields(self._sample.known))
        )


def _without_conversions(remedies: dict[str, Summary]) -> dict[str, Summary]:
    return {caption: each for caption, each in remedies.items() if not each.conversions}
