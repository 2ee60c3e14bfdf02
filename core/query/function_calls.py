"""The calls of `$function` and `$where`, sent to JavaScript in batches where nothing can tell.

A round trip to the worker costs far more than a call. So a trial pass over some documents notes
the first call that each one makes, the worker answers them all, and the real pass finds the
answers ready. Any other call, and any that failed, is made in its turn.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from mapfold.core.errors import Error
from mapfold.core.javascript.runtime.scripts import Scripts
from mapfold.core.values.stored import decode, encode
from mapfold.core.values.types import Document

if TYPE_CHECKING:
    from mapfold.core.javascript.runtime.interpreter import Call

_FEW = 128  # So many rows have their calls made in turn, since a limit may want no more.
_ROWS_AHEAD = 64
_MOST_CHARACTERS = 4 * 2**20
_MOST_ANSWERS = 4096

Use = Callable[[Document], object]


class _CallRecordedError(Exception):
    """Ends a document's trial pass."""


class FunctionCalls:
    """The JavaScript functions of one command."""

    def __init__(self, scripts: Callable[[], Scripts]) -> None:
        self.bound: list[tuple[str, str]] = []  # Each one's stage and source.
        self._scripts = scripts
        self._recorded: list[Call] | None = None
        self._answers: dict[Call, list[str]] = {}

    def bind(self, stage: str, source: str) -> Callable[[Any, list[Any]], Any]:
        """The function that `source` means, which takes `this` and the arguments."""
        self.bound.append((stage, source))

        def function(this: Any, arguments: list[Any]) -> Any:
            call = (stage, source, encode([this, arguments]))
            if self._recorded is not None:
                self._recorded.append(call)
                raise _CallRecordedError
            if ready := self._answers.pop(call, None):
                if len(ready) > 1:
                    self._answers[call] = ready[1:]
                return decode(ready[0])
            return decode(self._scripts().answer(call))

        return function

    def prefetch(self, use: Use, documents: Iterable[Document]) -> None:
        """Have answers ready for `use` of these documents, which must have no effect of its own."""
        calls: list[Call] = []
        self._recorded, size = calls, 0
        try:
            for document in documents:
                try:
                    use(document)
                except _CallRecordedError:
                    if (size := size + len(calls[-1][2])) > _MOST_CHARACTERS:
                        break
                except Error:
                    break  # The real pass ends here.
        finally:
            self._recorded = None
        if len(self._answers) > _MOST_ANSWERS:  # Calls with `$rand` in them never come again.
            self._answers.clear()
        for call, answer in zip(calls, self._scripts().answer_each(calls), strict=False):
            self._answers.setdefault(call, []).append(answer)

    @property
    def may_prefetch(self) -> bool:
        if not self.bound:
            return False
        from mapfold.core.javascript.effects.summary import is_self_contained

        return all(is_self_contained(source, stage == "$where") for stage, source in self.bound)

    def prefetching(
        self, use: Use, rows: Iterator[Document], characters_read: Callable[[], int]
    ) -> Iterator[Document]:
        """The same rows. An error among them still comes after the rows before it."""
        yield from islice(rows, _FEW)
        for first in rows:
            if not self.may_prefetch:
                yield from chain([first], rows)
                return
            ahead, failure, limit = [first], None, characters_read() + _MOST_CHARACTERS
            try:
                for row in islice(rows, _ROWS_AHEAD):
                    ahead.append(row)
                    if characters_read() > limit:
                        break
            except Error as error:
                failure = error
            self.prefetch(use, ahead)
            yield from ahead
            if failure:
                raise failure
