"""A job's stages in one style, before anything has been run."""

from __future__ import annotations

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from bson import Code, Regex
from msgspec import Struct

from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.ir.reading.reader import IrReader
from mapfold.core.javascript.ir.reading.strategy import Strategy, Usage
from mapfold.core.javascript.ir.refusal import NoRuleError, Untranslatable, refusing_in
from mapfold.core.javascript.ir.rules.idioms import AGGREGATES, COLLECTIONS
from mapfold.core.javascript.ir.shapes import Shape
from mapfold.core.javascript.ir.terms import EMPTY, Term, array, variable
from mapfold.core.translate.loops import LOOSE_IDIOMS, with_shared_filters
from mapfold.core.translate.loosening import loosened
from mapfold.core.translate.nulls import as_output, stored, with_stored_keys
from mapfold.core.translate.parameters import is_free_name
from mapfold.core.translate.style import Style
from mapfold.core.translate.writing.grouping import GroupPlanner
from mapfold.core.translate.writing.pipeline import stages_of
from mapfold.core.translate.writing.unwinding import emits_of
from mapfold.core.translate.writing.writer import ExpressionWriter
from mapfold.core.values.paths import values_within
from mapfold.core.values.types import Document

_MOST_PARAMETERS = 20
_ALLOWED_GROWTH, _ALLOWED_EXTRA = 1.15, 10


class Compiled(Struct, frozen=True):
    """The stages that make `{_id, value}` rows of the input, and the terms that they came from."""

    stages: list[Document]
    notes: tuple[str, ...]
    usages: tuple[Usage, Usage]
    document: Term
    emitted: Term
    key: Term
    value: Term
    result: Term


@dataclass(frozen=True)
class Compiler:
    """A compiler of these functions, which writes the variables in `parameters` by name."""

    functions: Functions
    style: Style
    parameters: tuple[str, ...] = ()

    def compiled(self, shape: Shape, letters: Collection[str]) -> Compiled:
        writer = ExpressionWriter(self.style, letters, variables=self.functions.variables)
        document = variable("this", shape)
        with refusing_in("map"):
            mapped = self._reader.emitted(document)
            emitted = with_shared_filters(loosened(with_stored_keys(mapped.value)))
            if emitted == EMPTY:
                raise NoRuleError("map never calls emit")
            emits = emits_of(document, emitted)
        with refusing_in("reduce"):
            grouping = GroupPlanner(emits, writer)
            reduced = self._reader.result(grouping.key, grouping.values)
            result = loosened(reduced.value)
            stages = stages_of(writer, emits, grouping, result)
        terms = document, emitted, emits.key, emits.value, result
        return Compiled(stages, tuple(writer.notes), (mapped.usage, reduced.usage), *terms)

    def with_parameters(self, shape: Shape, letters: Collection[str], inline: Compiled) -> Compiler:
        """With as many of the job's variables as can be named at little cost to the pipeline."""
        most = _size(inline.stages) * _ALLOWED_GROWTH + _ALLOWED_EXTRA

        def is_fit(*names: str) -> bool:
            with suppress(Untranslatable):
                return (
                    _size(replace(self, parameters=names).compiled(shape, letters).stages) <= most
                )
            return False

        names = self.constants[:_MOST_PARAMETERS]
        if names and not is_fit(*names):
            names = reduce(
                lambda kept, n: (*kept, n) if is_fit(*kept, n) else kept, names, names[:0]
            )
        return replace(self, parameters=names)

    @property
    def constants(self) -> tuple[str, ...]:
        """The variables that hold data, and that the code mentions."""
        variables = self.functions.variables
        code = [*self.functions.sources.values(), *(v for v in variables.values() if _has_code(v))]
        words = set(re.findall(r"\w+", " ".join(map(str, code))))
        return tuple(
            name
            for name, value in variables.items()
            if name in words and is_free_name(name) and not _has_code(value)
        )

    def merging(self, row: Shape) -> Document:
        """The stage that reduces a stored row with the one in `$$new`."""
        key, old, new = (variable("row", row.at(name)) for name in ("_id", "value", "value"))
        known = {key: "$_id", old: "$value", new: "$$new.value"}
        writer = ExpressionWriter(self.style, known=known, variables=self.functions.variables)
        with refusing_in("reduce"):
            result = self._reader.result(key, array(old, new))
            value = writer.whole(as_output(stored(loosened(result.value)), self.style))
        return {"$replaceWith": {"_id": "$_id", "value": value}}

    @property
    def _reader(self) -> IrReader:
        """A pipeline has no way back to JavaScript. In place of guards, its rows are compared."""
        aggregates = () if self.style >= Style.EXACT else (*AGGREGATES, *LOOSE_IDIOMS)
        idioms, speculates = (*aggregates, *COLLECTIONS), self.style < Style.GUARDED
        strategy = Strategy(idioms, speculates=speculates, keeps_guards=False)
        return IrReader(self.functions, strategy, self.parameters)


def _size(value: Any) -> int:
    return sum(1 for _ in values_within(value))


def _has_code(value: Any) -> bool:
    return any(type(each) in (Code, Regex) for each in values_within(value))
