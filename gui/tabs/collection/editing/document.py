"""A whole document as text, to edit or to insert."""

from __future__ import annotations

from functools import cached_property

from PySide6.QtWidgets import QWidget

from mapfold.core.editing.differences import same
from mapfold.core.editing.revision import Revision, merged
from mapfold.core.editing.target import EditedCollection
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.literal import parse_document
from mapfold.core.javascript.notation import shell_text
from mapfold.core.namespace import Namespace
from mapfold.core.values.types import Document
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.collection.editing.dialog import DialogDraft, EditingDialog

# Qt's text documents take these for the end of a line or of a frame.
_ESCAPED = {code: f"\\u{code:04x}" for code in (0x2028, 0x2029, 0xFDD0, 0xFDD1)}


def document_text(document: Document) -> str:
    """Each field on a line of its own."""
    lines = (_field_text(name, document[name]) for name in document)
    return "{\n" + ",\n".join(f"  {line}" for line in lines).translate(_ESCAPED) + "\n}"


def _field_text(name: str, value: object) -> str:
    return shell_text({name: None})[1:].removesuffix("null}") + shell_text(value, indent="  ")


class DocumentDialog(EditingDialog):
    """An editor for one document. It saves the `revision` if given one, and otherwise inserts."""

    def __init__(
        self,
        state: WindowState,
        namespace: Namespace,
        parent: QWidget,
        text: str,
        revision: Revision | None = None,
    ) -> None:
        title, verb = ("Edit document", "Save") if revision else ("Insert a document", "Insert")
        super().__init__(state, namespace, parent, title, verb)
        self._revision = revision
        self._is_pending = revision is not None and not same(revision.before, revision.after)
        self.editor = CodeEditor("Document", 'name: "Ada",\nborn: ISODate("1815-12-10")')
        self.editor.setPlainText(text)
        self._opened_with = self.editor.code
        advice = (
            "Only what you change is written." if revision else "An _id is added if it has none."
        )
        self.note.setText(advice)
        self.lay_out(self.editor, grow=self.editor)
        self.resize(720, 520)
        self.editor.setFocus()
        self.editor.edited.connect(self.edited)

    @classmethod
    def restored(
        cls, state: WindowState, namespace: Namespace, parent: QWidget, draft: DialogDraft
    ) -> DocumentDialog:
        parts = [parse_document(text) for text in draft["revision"]]
        revision = Revision(*parts) if parts else None
        dialog = cls(state, namespace, parent, draft["opened_with"], revision)
        dialog.editor.replace_code(draft["text"])
        return dialog

    @property
    def modified(self) -> bool:
        return self._is_pending or self.editor.code != self._opened_with

    def draft(self) -> DialogDraft:
        return {
            "text": self.editor.code,
            "opened_with": self._opened_with,
            "revision": self._revision_texts,
        }

    @cached_property
    def _revision_texts(self) -> list[str]:
        if not (revision := self._revision):
            return []
        return [shell_text(part) for part in (revision.before, revision.after, revision.projection)]

    def apply(self, *, anyway: bool = False) -> None:
        text, opened_with, revision = self.editor.code, self._opened_with, self._revision

        def insert(target: EditedCollection) -> None:
            target.command("insert", documents=[parse_document(text)])

        def save(target: EditedCollection) -> None:
            assert revision
            # The editor may respell line ends in stored code, which is no change of the user's.
            seen, typed = parse_document(opened_with), parse_document(text)
            after = merged(seen, typed, revision.after, by_position=True)
            Revision(revision.before, after, revision.projection).save(target, anyway=anyway)

        if not revision:
            self.write("insert document", insert, self.explain)
        elif self.modified:
            self.write("edit document", save, self.explain)
        else:
            self.accept()

    def explain(self, error: Error) -> None:
        if error.code == ErrorCode.WriteConflict:
            self.banner.show_note(str(error), ("Apply my changes", lambda: self.apply(anyway=True)))
        elif line := error.details.get("line"):
            self.banner.show_error(f"Line {line}: {error}")
            self.editor.mark_fault(line)
        else:
            self.banner.show_error(error)
        self.editor.setFocus()
