"""Update or delete all that a query matches, after seeing the count and a preview."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from mapfold.core.editing import preview
from mapfold.core.editing.differences import described
from mapfold.core.editing.preview import ChangePreview
from mapfold.core.editing.target import EditedCollection
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.literal import parse_document
from mapfold.core.javascript.notation import shell_text
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.core.wording import counted
from mapfold.gui.state.tasks import LatestTask, debounced
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.editing.dialog import DialogDraft, EditingDialog
from mapfold.gui.tabs.collection.editing.form import UpdateForm
from mapfold.gui.widgets import dialogs
from mapfold.gui.widgets.item_views import TextTable
from mapfold.gui.widgets.layout import column, frame
from mapfold.gui.widgets.text import label

_PAUSE_MS = 200
_COLUMN_WIDTH = 200


class PreviewTable(TextTable):
    def __init__(self, *headings: str) -> None:
        super().__init__("Preview", *headings)
        self.header().setDefaultSectionSize(_COLUMN_WIDTH)

    def fill(self, lines: list[tuple[str, ...]]) -> None:
        self.clear()
        for line in lines:
            self.add(*line)
        self.resizeColumnToContents(0)
        self.setColumnWidth(0, min(max(self.columnWidth(0), 88), 300))


class MatchesDialog(EditingDialog):
    """A change to all matches. Its button works only while the preview is up to date."""

    verb = ""
    headings: tuple[str, ...] = ()

    def __init__(
        self, state: WindowState, namespace: Namespace, parent: QWidget, query: Document
    ) -> None:
        super().__init__(state, namespace, parent, f"{self.verb} all matches", self.verb)
        self.query = query
        self.count = 0
        self.overwritten: dict[str, int] = {}
        self.tally = label("Counting…", "heading")
        which = described(query) if query else "No query, so the whole collection"
        scope = label(which, "muted", wraps=True, selectable=True)
        self.header = frame("bar", column(self.tally, scope, gap=4))
        self.table = PreviewTable(*self.headings)
        self._previewing = LatestTask(state.tasks, self)
        self.resize(860, 560)

    def refresh(self) -> None:
        raise NotImplementedError

    def forget_preview(self) -> None:
        self._previewing.abandon()
        self.apply_button.setEnabled(False)

    def load_preview(self, work: Callable[[EditedCollection], ChangePreview]) -> None:
        self.forget_preview()
        target = partial(
            EditedCollection, self.state.servers.database_of(self.namespace), self.namespace
        )
        self._previewing.start(lambda watch: work(target(watch)), self._show, self.show_error)

    def show_error(self, error: Error) -> None:
        self.banner.show_error(error)
        self.table.clear()
        self.note.clear()

    def change_all(self, change: Callable[[EditedCollection], int]) -> None:
        query, previewed = self.query, self.count

        def work(target: EditedCollection) -> int:
            preview.check_count(target, query, previewed)
            return change(target)

        def done(count: int) -> None:
            self.state.notifications.success(f"{self.verb}d {counted(count, 'document')}")

        self.write(f"{self.verb.lower()} {counted(previewed, 'document')}", work, self._fail, done)

    def _show(self, found: ChangePreview) -> None:
        self.count, self.overwritten = found.count, found.overwritten
        documents = counted(found.count, "document")
        self.tally.setText(f"{documents} {'matches' if found.count == 1 else 'match'}")
        self.table.fill(found.lines)
        is_partial = found.lines and found.sampled < found.count
        self.note.setText(f"The preview shows the first {found.sampled}." if is_partial else "")
        self.apply_button.setText(f"{self.verb} {documents}")
        self.apply_button.setEnabled(bool(found.lines))

    def _fail(self, error: Error) -> None:
        self.banner.show_error(error)
        if error.code == ErrorCode.WriteConflict:
            self.refresh()


class DeleteDialog(MatchesDialog):
    verb = "Delete"
    headings = ("_id", "Document")

    def __init__(
        self, state: WindowState, namespace: Namespace, parent: QWidget, query: Document
    ) -> None:
        super().__init__(state, namespace, parent, query)
        self.lay_out(self.header, self.table, grow=self.table)
        self.refresh()

    def refresh(self) -> None:
        self.load_preview(partial(preview.preview_deletion, query=self.query))

    def apply(self) -> None:
        self.change_all(partial(EditedCollection.delete, query=self.query))


class UpdateDialog(MatchesDialog):
    verb = "Update"
    headings = ("_id", "Field", "Before", "After")

    def __init__(
        self, state: WindowState, namespace: Namespace, parent: QWidget, query: Document
    ) -> None:
        super().__init__(state, namespace, parent, query)
        self.form = UpdateForm(state, namespace)
        self._pause = debounced(self, _PAUSE_MS, self.refresh)
        self.lay_out(self.header, self.form, self.table, grow=self.table)
        self.form.changed.connect(self._await_pause)
        self.form.changed.connect(self.edited)
        self.form.steps[0].setFocus()
        self.refresh()

    @property
    def modified(self) -> bool:
        return not self.form.is_blank

    def draft(self) -> DialogDraft:
        return {"query": shell_text(self.query), "form": self.form.draft()}

    @classmethod
    def restored(
        cls, state: WindowState, namespace: Namespace, parent: QWidget, draft: DialogDraft
    ) -> UpdateDialog:
        dialog = cls(state, namespace, parent, parse_document(draft["query"]))
        dialog.form.restore(draft["form"])
        return dialog

    def refresh(self) -> None:
        try:
            self.load_preview(
                partial(preview.preview_update, query=self.query, update=self.form.change())
            )
        except Error as error:
            self.show_error(error)

    def apply(self) -> None:
        query, update, overwritten = self.query, self.form.change(), self.overwritten

        def work(target: EditedCollection) -> int:
            preview.check_overwritten(target, query, update, overwritten)
            return preview.update_all(target, query, update)

        if overwritten:
            losses = (f"“{name}” in {counted(n, 'document')}" for name, n in overwritten.items())
            question = f"Renaming replaces the existing value of {', and of '.join(losses)}."
            answers = {"Replace": partial(self.change_all, work)}
            dialogs.ask(self, question, answers, is_safe=False)
        else:
            self.change_all(work)

    def _await_pause(self) -> None:
        self.banner.hide()
        self.forget_preview()
        self._pause.start()
