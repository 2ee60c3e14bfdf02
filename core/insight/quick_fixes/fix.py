"""A quick fix for a problem, and the edit of a script's text that makes it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

from mapfold.core.insight.quick_fixes.code import replacement
from mapfold.core.javascript.rewrite import rewrite
from mapfold.core.javascript.script.calls import STAGES, CallSite
from mapfold.core.javascript.script.editing import with_option, with_scope
from mapfold.core.javascript.script.outline import Outline
from mapfold.core.javascript.syntax import code_of
from mapfold.core.mapreduce.job import Job


@dataclass(frozen=True)
class QuickFix:
    """New texts for a job's functions, names to add to its scope, or an option and its code.

    `label` is for a button. Each of `changes` is a stage, its present text and its new one.
    """

    label: str
    changes: tuple[tuple[str, str, str], ...] = ()
    scope: tuple[str, ...] = ()
    advice: str = ""  # The changes in words.
    option: tuple[str, str] | None = None

    @classmethod
    def between(cls, label: str, old: Job, new: Job) -> Self:
        texts = ((stage, getattr(old, stage), getattr(new, stage)) for stage in STAGES)
        return cls(label, tuple(each for each in texts if each[1] != each[2]))

    def of_script(self, outline: Outline, call: CallSite) -> str | None:
        """The script's new text. None if it does not spell out the functions for this job alone."""
        if self.scope:
            return with_scope(outline, call, {name: name for name in self.scope})
        if self.option:
            return with_option(outline, call, *self.option) if call.is_plain else None
        edits, added = [], ""
        for stage, old, new in self.changes:
            node = outline.function(call, stage)
            if not old and stage not in call.fields and call.is_plain:
                added = new
            elif node and code_of(node) == old and not self._is_shared(outline, call, stage):
                edits.append(replacement(node, new))
            else:
                return None
        text = rewrite(outline.text, edits).code
        if not added:
            return text
        edited = Outline(text)
        return with_option(edited, edited.calls[outline.calls.index(call)], "finalize", added)

    def _is_shared(self, outline: Outline, call: CallSite, stage: str) -> bool:
        """Whether another call has this function, and would miss the rest of the change."""

        def functions(site: CallSite) -> list[object]:
            return [outline.function(site, each) for each in STAGES]

        adds = any(not old for _, old, _ in self.changes)
        return any(
            outline.function(other, stage) == outline.function(call, stage)
            and (adds or functions(other) != functions(call))
            for other in outline.calls
            if other != call
        )
