"""A pipeline's stages as they are written, and the fields that hold terms at its end."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from mapfold.core.javascript.ir.terms import Term
from mapfold.core.translate.writing.sharing import name_for, shared_parts
from mapfold.core.translate.writing.writer import ExpressionWriter
from mapfold.core.values.paths import is_plain_name
from mapfold.core.values.types import Document
from mapfold.core.wording import unused_name

_WORTH_A_FIELD = 2


class StageWriter:
    """The `stages` so far, and a `writer` for the next one. `taken` are names that are in use."""

    def __init__(self, writer: ExpressionWriter, taken: Iterable[str]) -> None:
        self.writer = writer
        self.stages: list[Document] = []
        self._taken = {"_id", *taken}
        self._just_set: set[Term] = set()

    def add(self, stage: Document) -> None:
        self.stages.append(stage)
        self._just_set = set()

    def new_field(self, term: Term, wish: str) -> str:
        """Compute a term in a `$set`, which is the last stage if that holds nothing it needs."""
        name = unused_name(wish if is_plain_name(wish) else "item", self._taken, "")
        self._taken.add(name)
        if not self._just_set or not self._just_set.isdisjoint(term.walk()):
            self.add({"$set": {}})
        self.stages[-1]["$set"][name] = self.writer.whole(term)
        self._just_set.add(term)
        return name

    def keep(self, term: Term, wish: str) -> None:
        self.writer = self.writer.knowing(term, "$" + self.new_field(term, wish))

    def share(self, now: Sequence[Term], later: Sequence[Term] = ()) -> None:
        """Give a field to what the next stage computes, if it or a later one does so again."""
        for term in shared_parts(now, later, self.writer.known, _WORTH_A_FIELD):
            self.keep(term, name_for(term, [*now, *later], self._taken))
