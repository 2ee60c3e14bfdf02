"""A script whose text becomes another kind, such as a job that is rewritten as a pipeline."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject

from mapfold.gui.editor.script_editor import ScriptEditor
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import debounced
from mapfold.gui.tabs.script.document import ScriptDocument
from mapfold.gui.tabs.script.draft import ScriptDraft
from mapfold.gui.tabs.script.runner import Runner
from mapfold.gui.tabs.script.storage import new_title
from mapfold.gui.tabs.tab import Draft

_PAUSE_MS = 400  # A text that is being typed may pass through another kind.


class KindWatcher(QObject):
    """Gives the draft of a tab to replace this one, once the text has stayed of another kind."""

    kind_changed = TypedSignal[Draft]()

    def __init__(
        self,
        document: ScriptDocument,
        runner: Runner,
        editor: ScriptEditor,
        draft: Callable[[bool], ScriptDraft],
    ) -> None:
        super().__init__(document)
        self._document, self._runner, self._editor, self._draft = document, runner, editor, draft
        self._last_text = document.script.text  # The last that was of the tab's own kind.
        self._pause = debounced(self, _PAUSE_MS, self._report)
        document.step_changed.connect(self._note_kind)

    def _note_kind(self) -> None:
        document = self._document
        if document.other_kind:
            self._pause.start()
        elif document.is_settled and not document.error:
            self._last_text = document.script.text

    def _report(self) -> None:
        document = self._document
        if document.other_kind and (self._runner.stop or not document.is_settled):
            self._pause.start()
        elif kind := document.other_kind:
            draft, caret = self._draft(False), self._editor.editor.textCursor().position()
            title = draft.title.replace(new_title(document.kind), new_title(kind))
            draft = replace(draft, title=title, script_kind=kind)
            self.kind_changed.emit(replace(draft, caret=caret, earlier_text=self._last_text))


def restore_typing(editor: ScriptEditor, text: str, earlier_text: str, caret: int) -> None:
    """In the new tab, put the caret back, and let Undo give the text of the earlier kind."""
    editor.set_text(earlier_text)
    editor.replace_text(text)
    cursor = editor.editor.textCursor()
    cursor.setPosition(caret)
    editor.editor.show_cursor(cursor)
