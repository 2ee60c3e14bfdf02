"""A job's functions as syntax trees."""

from __future__ import annotations

from bson import Code
from msgspec import Struct
from tree_sitter import Node

from mapfold.core.insight.hints.hint import Hint
from mapfold.core.insight.quick_fixes.fix import QuickFix
from mapfold.core.javascript.names import Names, names_in
from mapfold.core.javascript.script.calls import STAGES
from mapfold.core.javascript.source import function_node
from mapfold.core.javascript.syntax import line_of
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.types import Document

_LONGEST = 50_000


class ParsedFunction(Struct, frozen=True):
    """A stage's function, or one in scope. `names` is empty if they cannot be resolved."""

    name: str
    stage: str
    text: str
    node: Node
    names: Names

    def hint(
        self,
        kind: str,
        message: str,
        at: Node,
        variable: str | None = None,
        fix: QuickFix | None = None,
    ) -> Hint:
        line = None if self.stage == "scope" else line_of(at)
        return Hint(kind, message, self.stage, line, variable, fix=fix)

    def is_global(self, node: Node) -> bool:
        return node in self.names and self.names[node].owner is None


def parse_functions(job: Job, scope: Document) -> list[ParsedFunction]:
    """The job's functions that parse."""
    texts = [(stage, stage, getattr(job, stage)) for stage in STAGES]
    texts += [(name, "scope", str(code)) for name, code in scope.items() if isinstance(code, Code)]
    return [
        ParsedFunction(name, stage, text, node, names_in(node) or {})
        for name, stage, text in texts
        if text.strip() and len(text) <= _LONGEST and (node := function_node(text))
    ]
