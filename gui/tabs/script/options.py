"""The current step's options, read from the script and written back with the least change."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.quick_fixes.fix import QuickFix
from mapfold.core.javascript.script.calls import CallSite
from mapfold.core.javascript.script.editing import with_input, with_option
from mapfold.core.javascript.script.outline import Outline, WrittenValue, outline_of
from mapfold.core.namespace import Namespace
from mapfold.gui.editor.script_editor import ScriptEditor
from mapfold.gui.tabs.script.document import ScriptDocument


class StepOptions:
    """Edits of the current step's call, which go through the editor and so can be undone.

    One that cannot be made raises `Error`.
    """

    def __init__(self, document: ScriptDocument, editor: ScriptEditor) -> None:
        self.document, self.editor = document, editor

    def written(self, name: str) -> WrittenValue | None:
        call = self.document.call
        return self.document.outline.option(call, name) if call else None

    def set(self, name: str, code: str | None) -> None:
        self._edit(partial(with_option, name=name, code=code))

    def apply(self, fix: QuickFix) -> None:
        def fixed(outline: Outline, call: CallSite) -> str:
            if (text := fix.of_script(outline, call)) is None:
                raise Error(ErrorCode.BadValue, "The script has changed. Check it again.")
            return text

        self._edit(fixed)

    def set_input(self, source: Namespace, *, is_view: bool) -> None:
        """Where the text leaves the database to `db`, the whole script moves to the new one."""
        document = self.document
        start = "\0"  # No database has this name, so it is the answer only where `db` decides.
        is_named = bool(document.call and document.outline.database(document.call, start) != start)
        is_usual = source.is_default and not source.connection
        named = source.database if is_named else None
        self._edit(partial(with_input, collection=source.collection, database=named))
        if is_view and document.kind == "job":
            self.set("runOn", '"client"')
        elif not source.connection and document.kind == "job" and self.written("runOn"):
            self.set("runOn", None)
        database = "" if is_usual or is_named else source.database
        document.change(replace(document.script, connection=source.connection, database=database))

    def _edit(self, change: Callable[[Outline, CallSite], str]) -> None:
        outline = outline_of(self.editor.text)
        index = self.document.call_index(self.document.number)
        if outline.is_broken:
            raise Error(ErrorCode.BadValue, "The script has a syntax error. Mend that first.")
        if index is None or index >= len(outline.step_calls):
            raise Error(ErrorCode.BadValue, "The script has no call to change.")
        self.editor.replace_text(change(outline, outline.step_calls[index]))
