"""Every way to change the documents that a collection's tab shows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from mapfold.core.browsing.sources import Query
from mapfold.core.editing.differences import same
from mapfold.core.editing.revision import Revision, with_value, without
from mapfold.core.editing.target import EditedCollection
from mapfold.core.errors import Error
from mapfold.core.javascript.notation import brief
from mapfold.core.namespace import Namespace
from mapfold.core.values.paths import Path, at
from mapfold.core.values.types import MISSING, Document, is_number
from mapfold.core.wording import counted
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import Task
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.editing.dialog import DialogDraft, EditingDialog
from mapfold.gui.tabs.collection.editing.document import DocumentDialog, document_text
from mapfold.gui.tabs.collection.editing.matches import DeleteDialog, MatchesDialog, UpdateDialog
from mapfold.gui.widgets import dialogs

T = TypeVar("T")


def shows_stored_values(projection: Document) -> bool:
    """Whether each row has its `_id`, and no value in it is computed."""
    is_plain = all(type(flag) is bool or is_number(flag) for flag in projection.values())
    splits_id = any(name.startswith("_id.") or name.endswith(".$") for name in projection)
    return is_plain and not splits_id and bool(projection.get("_id", True))


class DocumentEdits(QObject):
    """A tab's editing actions. `current_query` gives None once it has shown a query's error."""

    failed = TypedSignal[Error | str]()
    changed = Signal()  # What is typed in its dialogs.

    def __init__(
        self,
        state: WindowState,
        namespace: Namespace,
        view: DocumentView,
        current_query: Callable[[], Query | None],
    ) -> None:
        super().__init__(view)
        self._state = state
        self._namespace = namespace
        self._view = view
        self._report = state.notifications.success
        self._current_query = current_query
        self._saving: Task | None = None
        self._saved: Document | None = None
        self._is_asking = False
        self._dialogs: list[EditingDialog] = []
        self.projection: Document = {}
        view.edited.connect(self._save_value)
        view.opened.connect(self._edit)
        view.delete_requested.connect(self.delete_selection)
        view.remove_requested.connect(lambda place: self._remove_values({place.row: [place.path]}))

    @property
    def is_pending(self) -> bool:
        """Whether something typed in a cell is not stored yet."""
        is_saving = bool(self._saving and not self._saving.has_ended)
        return self._view.editor.has_typing or self._is_asking or is_saving

    @property
    def unsaved_dialogs(self) -> list[EditingDialog]:
        return [dialog for dialog in self._dialogs if dialog.modified]

    def restore(self, draft: DialogDraft) -> None:
        place = self._state, self._namespace, self._view
        if "form" in draft:
            self._show(UpdateDialog.restored(*place, draft))
        else:
            self._show(DocumentDialog.restored(*place, draft))

    def confirm_close(self, then: Callable[[], object]) -> None:
        """Call `then` once what was typed is stored, or given up."""

        def discard() -> None:
            self._view.editor.cancel()
            then()

        def discard_dialogs() -> None:
            for dialog in self.unsaved_dialogs:
                dialog.done(EditingDialog.DialogCode.Rejected)
            self.confirm_close(then)

        if unsaved := self.unsaved_dialogs:
            answers = {"Discard": discard_dialogs}
            dialogs.ask(unsaved[-1], "Discard what you typed?", answers, is_safe=False)
        elif not self._view.editor.commit():
            question = "What you typed in the cell cannot be saved."
            dialogs.ask(self._view, question, {"Discard it": discard})
        elif self._saving and not self._saving.has_ended:
            self._saving.succeeded.connect(lambda _: then())
        elif not self._is_asking:  # Otherwise that question comes first.
            then()

    def enabled_actions(self) -> Handlers:
        if not self._state.servers.is_writable(self._namespace.connection):
            return {}
        handlers: dict[Action, Callable[[], object]] = {
            Action.INSERT_DOCUMENT: lambda: self._open(""),
            Action.UPDATE_MATCHES: partial(self._change_matches, UpdateDialog),
            Action.DELETE_MATCHES: partial(self._change_matches, DeleteDialog),
        }
        if self._view.editable and self._view.has_selection:
            handlers |= {
                Action.EDIT_DOCUMENT: lambda: self._edit(self._view.selected_documents()[0]),
                Action.CLONE_DOCUMENT: lambda: self._clone(self._view.selected_documents()[0]),
                Action.DELETE_DOCUMENTS: self._delete_documents,
            }
        return handlers

    def delete_selection(self) -> None:
        """Documents if they are selected whole, and otherwise just the selected values."""
        paths: dict[int, list[Path]] = defaultdict(list)
        for place in self._view.selected_places():
            paths[place.row].append(place.path)
        if all(() in each for each in paths.values()):
            self._delete_documents()
        elif any(path[:1] in ((), ("_id",)) for each in paths.values() for path in each):
            self.failed.emit(
                "An _id cannot be removed. To delete whole documents, select them by their numbers."
            )
        else:
            self._remove_values(paths)

    def _open(self, text: str, revision: Revision | None = None) -> DocumentDialog:
        dialog = DocumentDialog(self._state, self._namespace, self._view, text, revision)
        self._show(dialog)
        return dialog

    def _show(self, dialog: EditingDialog) -> None:
        def forget() -> None:
            self._dialogs.remove(dialog)
            self.changed.emit()
            if self._namespace not in self._state.contents.collections:
                self._state.contents.refresh()  # The tab has stayed only for this dialog.

        self._dialogs.append(dialog)
        dialog.edited.connect(self.changed)
        dialog.finished.connect(forget)
        dialog.open()
        self.changed.emit()

    def _edit(self, shown: Document) -> None:
        if self._view.editable:
            self._open_stored(shown, lambda whole: (document_text(whole), Revision(whole, whole)))

    def _clone(self, shown: Document) -> None:
        self._open_stored(shown, lambda whole: (document_text(without(whole, [("_id",)])), None))

    def _open_stored(
        self, shown: Document, prepare: Callable[[Document], tuple[str, Revision | None]]
    ) -> None:
        """Read the whole document, once it is saved, and open a dialog on it."""
        database = self._state.servers.database_of(self._namespace)
        self._state.tasks.start(
            lambda watch: prepare(EditedCollection(database, self._namespace, watch).stored(shown)),
            lambda prepared: self._open(*prepared),
            self.failed.emit,
            owner=self,
            after=self._saving,
        )

    def _write(
        self,
        label: str,
        work: Callable[[EditedCollection], T],
        done: Callable[[T], object] | None,
        failed: Callable[[Error], object],
    ) -> Task:
        return self._state.changes.run(
            label,
            lambda database, watch: work(EditedCollection(database, self._namespace, watch)),
            done,
            failed,
            owner=self,
            after=self._saving,
            connection=self._namespace.connection,
        )

    def _save_value(self, shown: Document, path: Path, value: Any) -> None:
        revision = Revision(shown, with_value(shown, path, value), self.projection)

        def work(target: EditedCollection) -> None:
            # Two quick edits of one row both start from the row as it was before either.
            self._saved = revision.save(target, own=self._saved)

        def keep_typing(error: Error) -> None:
            self._open(document_text(revision.after), revision).explain(error)

        def save() -> None:
            self._saving = self._write("edit document", work, None, keep_typing)

        if not same(revision.before, revision.after):
            question = f"Set {'.'.join(path)} to {brief(value)} in “{self._namespace.label}”?"
            self._confirm_on_server(question, "Save", save)

    def _remove_values(self, paths: dict[int, list[Path]]) -> None:
        revisions: list[Revision] = []
        names: list[str] = []
        for row, each in paths.items():
            shown = self._view.model.documents[row]
            if held := [path for path in each if at(shown, path) is not MISSING]:
                revisions.append(Revision(shown, without(shown, held), self.projection))
                names += map(".".join, held)
        what = names[0] if len(set(names)) == 1 else counted(len(names), "value")
        what += f" from {counted(len(revisions), 'document')}"

        def work(target: EditedCollection) -> None:
            # Never on top of an own save, since after a removal a position names another element.
            for revision in revisions:
                revision.save(target)

        def remove() -> None:
            self._saving = self._write(
                f"remove {what}", work, lambda _: self._report(f"Removed {what}"), self.failed.emit
            )

        if revisions:
            self._confirm_on_server(
                f"Remove {what} in “{self._namespace.label}”?", "Remove", remove
            )

    def _delete_documents(self) -> None:
        ids = [document["_id"] for document in self._view.selected_documents()]
        amount = counted(len(ids), "document")

        def delete() -> None:
            self._write(
                f"delete {amount}",
                lambda target: target.delete({"_id": {"$in": ids}}),
                lambda count: self._report(f"Deleted {counted(count, 'document')}"),
                self.failed.emit,
            )

        if not self._namespace.connection and any(p.path for p in self._view.selected_places()):
            question = f"Delete {counted(len(ids), 'whole document')}, not just what is selected?"
            dialogs.ask(self._view, question, {"Delete": delete}, is_safe=False)
        elif ids:
            self._confirm_on_server(
                f"Delete {amount} from “{self._namespace.label}”?", "Delete", delete
            )

    def _confirm_on_server(self, question: str, verb: str, change: Callable[[], None]) -> None:
        """Only a change on a server needs agreeing to, since it cannot be undone."""

        def answered() -> None:
            self._is_asking = False

        def agreed() -> None:
            answered()
            change()

        if self._namespace.connection:
            self._is_asking = True
            dialogs.confirm(self._view, question, verb, agreed, answered)
        else:
            change()

    def _change_matches(self, kind: type[MatchesDialog]) -> None:
        if query := self._current_query():
            self._show(kind(self._state, self._namespace, self._view, query.filter))
