"""What reduce expects its values to hold, going by what it does with them. A proof must follow."""

from __future__ import annotations

from mapfold.core.javascript.fold import Path
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.ir.operations import ANY, DATE, NUMBER, OBJECT, STRING, Kinds
from mapfold.core.javascript.ir.reading.reader import IrReader
from mapfold.core.javascript.ir.reading.strategy import Strategy
from mapfold.core.javascript.ir.rules.idioms import appended
from mapfold.core.javascript.ir.rules.logic import MIRRORED
from mapfold.core.javascript.ir.shapes import UNKNOWN, array_of
from mapfold.core.javascript.ir.terms import Term, variable

Expected = dict[Path, Kinds]  # An object here is a dictionary of numbers.

_LOOSE = Strategy(idioms=(appended,), keeps_guards=False)
_ITEM = "[]"
_ORDERED = NUMBER | DATE | STRING
_TAKES = dict.fromkeys(("plus", "add", "number", "to_number", "minmax"), NUMBER)
_TAKES |= {"entries": OBJECT} | dict.fromkeys(MIRRORED, _ORDERED)


def guesses(functions: Functions) -> list[Expected]:
    """The likeliest first."""
    values = variable("values", array_of(UNKNOWN, filled=True))
    term = IrReader(functions, _LOOSE).result(variable("key", UNKNOWN), values).value
    uses = _Uses(values)
    uses.note(term, is_compared=False)
    first = dict(uses.expected)
    for path, kinds in first.items():
        if kinds == NUMBER | DATE and "".join(path[-1:]) + ".getTime" in functions.reduce:
            first[path] = DATE
    # `==` is exact only within one kind.
    second = {path: NUMBER if kinds == _ORDERED else kinds for path, kinds in first.items()}
    return [first] if first == second else [first, second]


class _Uses:
    def __init__(self, values: Term) -> None:
        self.expected: Expected = {}
        self._paths: dict[Term, Path | None] = {values: ()}
        self._seen: set[tuple[Term, bool]] = set()

    def note(self, term: Term, *, is_compared: bool) -> None:
        if (term, is_compared) in self._seen or not term.free:
            return
        self._seen.add((term, is_compared))
        if term.bound:
            self._paths[term[1]] = self._item_path(term[0])
        kinds = NUMBER | DATE if is_compared and term.op == "number" else _TAKES.get(term.op)
        for operand in term.args:
            path = self._path(operand)
            if kinds and path and _ITEM not in path[1:]:
                known = self.expected.get(path[1:], kinds)
                self.expected[path[1:]] = known & kinds or known
        if term.op == "get" and (path := self._path(term)) and _ITEM not in path[1:]:
            self.expected.setdefault(path[1:], ANY)
        compares = term.op in MIRRORED or (is_compared and term.op == "sub")
        for operand in term.args:
            self.note(operand, is_compared=compares or term.op == "truthy")

    def _path(self, term: Term) -> Path | None:
        if term.op == "cond":
            return self._path(term[1]) or self._path(term[2])
        if term.op == "index":
            return self._item_path(term[0])
        if term.op == "get":
            return (*owner, term.value) if (owner := self._path(term[0])) else None
        return self._paths.get(term)

    def _item_path(self, items: Term) -> Path | None:
        if items.op in ("slice", "reverse", "filter", "concat"):
            return self._item_path(items[-1 if items.op == "concat" else 0])
        if items.op == "map":
            self._paths[items[1]] = self._item_path(items[0])
            return self._path(items[2])
        return None if (path := self._path(items)) is None else (*path, _ITEM)
