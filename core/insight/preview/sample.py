"""The documents that a preview works on, kept so that a keystroke costs no query."""

from __future__ import annotations

from contextlib import closing
from typing import Any

from msgspec import Struct

from mapfold.core.database import Database
from mapfold.core.insight.inputs import (
    documents_by_id,
    input_documents,
    require_groupable_input,
    stored_variables,
)
from mapfold.core.insight.page import InputPage
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import encode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_PAGE_DOCUMENTS = 200
_PAGE_CHARACTERS = 200_000


class InputDocument(Struct, frozen=True):
    """A document, and its place in the input if that is known."""

    document: Document
    text: str
    position: int | None = None
    has_next: bool = False


class PreviewInput:
    """The first page of a job's input, with the last other page and document asked for."""

    def __init__(self, database: Database, job: Job, watch: Watch) -> None:
        self._database, self._job = database, job
        require_groupable_input(database, job, watch)
        self.first = self._later = self._page(0, watch)
        self.stored = stored_variables(database, job, watch)
        self._pinned: dict[bytes, InputDocument | None] = {}

    def at(self, position: int, watch: Watch) -> InputDocument | None:
        if position >= 0 and self.first.has_more and position not in self.first:
            later = self._later
            if position == later.start - 1:  # Stepping back should not cost a query a step.
                later = self._page(max(position - len(later.documents) + 1, 0), watch)
            is_past_end = not later.has_more and position >= later.start
            if position not in later and not is_past_end:
                later = self._page(position, watch)
            self._later = later
        return self._document_at(position)

    def with_id(self, id_: Any, watch: Watch) -> InputDocument | None:
        if (key := sort_key(id_)) not in self._pinned:
            self._pinned = {key: self._find(id_, key, watch)}
        return self._pinned[key]

    def _find(self, id_: Any, key: bytes, watch: Watch) -> InputDocument | None:
        for page in (self.first, self._later):
            for position, document in enumerate(page.documents, page.start):
                if sort_key(document.get("_id")) == key:
                    return self._document_at(position)
        found = documents_by_id(self._database, self._job, [id_], watch)
        return InputDocument(found[0], encode(found[0])) if found else None

    def _document_at(self, position: int) -> InputDocument | None:
        for page in (self.first, self._later):
            if position in page:
                at = position - page.start
                has_next = page.has_more or position + 1 in page
                return InputDocument(page.documents[at], page.texts[at], position, has_next)
        return None

    def _page(self, start: int, watch: Watch) -> InputPage:
        most = _PAGE_DOCUMENTS + 1
        rows = input_documents(self._database, self._job, watch, skip=start, most=most)
        with closing(rows):
            return InputPage.of(rows, start, _PAGE_DOCUMENTS, _PAGE_CHARACTERS)
