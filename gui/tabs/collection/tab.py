"""A collection: its documents, a summary of them, their schema, its indexes and its rules."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QTabWidget, QWidget

from mapfold.core.browsing.kinds import CollectionKind
from mapfold.core.insight.schema.aliases import alias_of
from mapfold.core.jobs.library import SavedJob
from mapfold.core.namespace import Namespace
from mapfold.core.summaries.choices import Key, Summary
from mapfold.core.summaries.columns import title_of
from mapfold.core.summaries.saving import with_summary
from mapfold.gui.actions import ADMIN_MENU, Action, Handlers, combined
from mapfold.gui.connections.marks import KIND_ICONS
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.state.contents import JobName, Subject
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.admin import collection_actions
from mapfold.gui.tabs.collection.definition.page import DefinitionPage
from mapfold.gui.tabs.collection.definition.validator import ValidatorPage
from mapfold.gui.tabs.collection.definition.view import ViewPage
from mapfold.gui.tabs.collection.documents import DocumentsPage
from mapfold.gui.tabs.collection.draft import CollectionDraft
from mapfold.gui.tabs.collection.indexes import IndexesPage
from mapfold.gui.tabs.collection.schema import SchemaPage
from mapfold.gui.tabs.collection.summary.page import SummaryPage, restored
from mapfold.gui.tabs.script.library import ask_job_name
from mapfold.gui.tabs.tab import Tab
from mapfold.gui.widgets import dialogs
from mapfold.gui.widgets.action_bar import ActionBar
from mapfold.gui.widgets.layout import column
from mapfold.gui.widgets.lazy_page import LazyPage


class CollectionTab(Tab):
    view: DocumentView

    def __init__(
        self,
        state: WindowState,
        namespace: Namespace,
        open: Callable[[Subject], object],
        parent: QWidget,
    ) -> None:
        """`open` shows the collection that renaming or duplicating makes, or a saved summary."""
        super().__init__(state, parent)
        self._open = open
        self.first_choices = ""  # What the summary starts from, once its page is made.
        self._is_search_due = False
        self.namespace = namespace
        self.pages = QTabWidget()
        self.bar = ActionBar(self)
        self.setLayout(column(self.server_bar, self.bar, self.pages, grow=self.pages))
        self._first = LazyPage(self.pages, "Documents", partial(DocumentsPage, state, namespace))
        self._summary = LazyPage(self.pages, "Summarise", self._make_summary)
        self._schema = LazyPage(self.pages, "Schema", self._make_schema)
        self._indexes = LazyPage(self.pages, "Indexes", lambda _: IndexesPage(state, namespace))
        self._validator = LazyPage(self.pages, "Validator", partial(self._make_page, ValidatorPage))
        self._pipeline = LazyPage(self.pages, "Definition", partial(self._make_page, ViewPage))
        self.documents = documents = self._first.content
        self.view, self.query = documents.view, documents.query
        self.banner, self.tally = documents.banner, documents.tally
        self.setFocusProxy(documents)
        self._fill_bar()
        self._follow_kind()

        self.query.edited.connect(self.used)
        self.query.submitted.connect(self.used)
        self.view.edited.connect(self.used)
        self.view.delete_requested.connect(self.used)
        self.view.opened.connect(self.used)
        self.view.group_requested.connect(self._summarise_by)
        documents.changed.connect(self.changed)
        documents.edits.changed.connect(self.changed)
        self.pages.currentChanged.connect(self._carry_query)
        self.pages.currentChanged.connect(self.changed)
        state.contents.changed.connect(self._follow_kind)
        state.contents.changed.connect(self._leave_if_dropped)
        state.servers.opened.connect(self.refresh_if_on)
        self._was_listed = namespace in state.contents.collections

    @property
    def summary(self) -> SummaryPage:
        return self._summary.content

    @property
    def shows_summary(self) -> bool:
        return self.pages.currentWidget() is self._summary

    def show_summary(self) -> None:
        self.pages.setCurrentWidget(self._summary)

    @property
    def schema(self) -> SchemaPage:
        return self._schema.content

    @property
    def indexes(self) -> IndexesPage:
        return self._indexes.content

    @property
    def title(self) -> str:
        return self.namespace.label

    @property
    def subject(self) -> Namespace:
        return self.namespace

    @property
    def source(self) -> Namespace:
        return self.namespace

    @property
    def exported_view(self) -> DocumentView | None:
        if self.shows_summary:
            return self.summary.results.exported_view
        return self.view if self.shows_documents else None

    @property
    def shows_documents(self) -> bool:
        """Whether the page with the query is the one in view."""
        return self.pages.currentWidget() is self._first

    @property
    def query_text(self) -> str:
        return self.query.text()

    @query_text.setter
    def query_text(self, text: str) -> None:
        self.query.set_text(text)
        self.documents.search()

    @property
    def modified(self) -> bool:
        edits = self.documents.edits
        is_redefined = any(page.modified for page in self._definitions)
        return edits.is_pending or bool(edits.unsaved_dialogs) or is_redefined

    def draft(self, is_current: bool) -> CollectionDraft:
        name = self.namespace
        typed = [dialog.draft() for dialog in self.documents.edits.unsaved_dialogs]
        shape = asdict(self.documents.shown_query())
        del shape["filter"]
        choices = self.summary.chosen.to_json() if self._summary.is_made else self.first_choices
        place = name.database, name.collection, self.query_text
        return CollectionDraft(
            is_current,
            *place,
            typed,
            name.connection,
            shape,
            choices,
            self.shows_summary,
            self.icon_name,
        )

    def rename_connection(self, old: str, new: str) -> None:
        if self.connection == old:
            self.replaced.emit(replace(self.draft(False), connection=new))

    def confirm_close(self, then: Callable[[], object]) -> None:
        close = partial(self.documents.edits.confirm_close, then)
        if page := next((page for page in self._definitions if page.modified), None):
            question = f"Your changes to the {page.noun} of “{self.title}” are not applied."
            dialogs.ask(self, question, {"Discard": close}, is_safe=False)
        else:
            close()

    def enabled_actions(self) -> Handlers:
        handlers = collection_actions(self, self.state, self.namespace, self._open)
        documents = self.documents.enabled_actions() if self.shows_documents else {}
        summary = self.summary.enabled_actions() if self.shows_summary else {}
        shown = [page.enabled_actions() for page in self._definitions if page.isVisible()]
        return combined(summary or super().enabled_actions(), handlers, documents, *shown)

    def release(self) -> None:
        super().release()
        if self._summary.is_made:
            self.summary.results.release()
        for page in self._definitions:
            page.view.model.release()

    def refresh(self) -> None:
        self.documents.search()
        for page in (self._summary, self._schema, self._indexes, self._validator, self._pipeline):
            if page.is_made:
                page.content.reload()

    @property
    def _definitions(self) -> list[DefinitionPage]:
        return [page.content for page in (self._validator, self._pipeline) if page.is_made]

    def _make_page(self, kind: type[DefinitionPage], _: QWidget) -> DefinitionPage:
        page = kind(self.state, self.namespace)
        page.changed.connect(self.changed)
        page.edited.connect(self.used)
        return page

    def _follow_kind(self) -> None:
        """A server may list the collection only after its tab has opened."""
        kind = self.state.contents.listed(self.namespace).kind
        if self.icon_name == KIND_ICONS[kind]:
            return
        self.icon_name = KIND_ICONS[kind]
        for page, is_offered in (
            (self._indexes, kind is not CollectionKind.VIEW),
            (self._validator, kind.stores_documents),
            (self._pipeline, kind is CollectionKind.VIEW),
        ):
            if not is_offered and self.pages.currentWidget() is page:
                self.pages.setCurrentWidget(self._first)
            # Told what holds already, Qt forgets that its tabs are still to be laid out.
            if self.page_tabs.isTabVisible(index := self.pages.indexOf(page)) != is_offered:
                self.page_tabs.setTabVisible(index, is_offered)
        self.changed.emit()

    def _fill_bar(self) -> None:
        bar, actions = self.bar, self.state.actions
        self.page_tabs = bar.add_pages(self.pages)
        bar.add_separator()
        self.documents.add_buttons(bar)
        bar.add_stretch()
        bar.add(actions[Action.NEW_JOB])
        bar.add_separator()
        bar.add(actions[Action.EXPORT])
        bar.add_menu("More", "dots-horizontal", actions.menu(ADMIN_MENU), is_labelled=False)

    def _make_summary(self, parent: QWidget) -> SummaryPage:
        first = restored(self.first_choices, self.namespace)
        page = SummaryPage(
            self.state, self.namespace, replace(first, query=self.query_text), parent
        )
        page.changed.connect(self.changed)
        page.edited.connect(self.used)
        page.edited.connect(self._take_summary_query)
        page.script_requested.connect(self.script_requested)
        page.save_requested.connect(self._save_summary)
        return page

    def _save_summary(self) -> None:
        def store(summary: Summary, name: str) -> None:
            job = with_summary(SavedJob(name, ""), summary, self.namespace)
            self.state.contents.save_job(job, partial(self._open, JobName(name)))

        if asked := self.summary.asked:
            ask_job_name(self, self.state, "summary", title_of(asked), partial(store, asked))

    def _summarise_by(self, column: tuple[str, ...]) -> None:
        self.show_summary()
        keys = (Key(".".join([alias_of(column[0]), *column[1:]])),)
        self.summary.show_summary(Summary(self.namespace.collection, self.query_text, keys))

    def _take_summary_query(self) -> None:
        if self.shows_summary and (text := self.summary.query.text()) != self.query_text:
            self.query.set_text(text)
            self._is_search_due = True

    def _carry_query(self) -> None:
        """Documents and Summarise have one query, and each runs it only while it is on show."""
        if self.shows_summary:
            self.summary.set_query(self.query_text)
        elif self.shows_documents and self._is_search_due:
            self._is_search_due = False
            self.documents.search()

    def _make_schema(self, _: QWidget) -> SchemaPage:
        schema = SchemaPage(self.state, self.namespace, self.query.text)
        schema.filter_requested.connect(self._show_matches)
        return schema

    def _show_matches(self, path: str, condition: Any) -> None:
        self.pages.setCurrentWidget(self._first)
        self.query.add_condition(path, condition)

    def _is_gone(self) -> bool:
        is_listed = self.namespace in self.state.contents.collections
        if not self.connection:
            return not is_listed
        server = self.state.servers.named(self.connection)
        # A server may not have been asked since it was made, or may not list it to this user.
        self._was_listed = is_listed or (self._was_listed and server.listing is not None)
        return self._was_listed and not is_listed

    def _leave_if_dropped(self) -> None:
        if not self._is_gone():
            return
        for dialog in self.documents.edits.unsaved_dialogs:
            dialog.banner.show_note(
                f"“{self.title}” has been dropped or renamed. What you typed is still here."
            )
        if not self.modified:
            self.removed.emit()
