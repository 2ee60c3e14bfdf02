"""A job's stages in one style, before anything has been run."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.ir.nulls import stored
from mapfold.core.javascript.ir.reading.machine import Strategy
from mapfold.core.javascript.ir.reading.reader import IrReader
from mapfold.core.javascript.ir.refusal import NoRuleError, SourceLine, Untranslatable
from mapfold.core.javascript.ir.rules.passes import AGGREGATES, COLLECTIONS
from mapfold.core.javascript.ir.shapes import Shape
from mapfold.core.javascript.ir.terms import EMPTY, Term, array, variable
from mapfold.core.translate.loosening import loosened
from mapfold.core.translate.style import Style
from mapfold.core.translate.writing.grouping import GroupWriter
from mapfold.core.translate.writing.unwinding import unwound
from mapfold.core.translate.writing.writer import ExpressionWriter
from mapfold.core.values.types import Document


@dataclass(frozen=True)
class Compiled:
    """The stages that make `{_id, value}` rows of the input, and the terms that they came from."""

    stages: list[Document]
    notes: tuple[str, ...]
    document: Term
    emitted: Term
    key: Term
    value: Term
    result: Term


def compiled(
    functions: Functions, shape: Shape, letters: Collection[str], style: Style
) -> Compiled:
    reader, writer = _reader(functions, style), ExpressionWriter(style, letters)
    document = variable("this", shape)
    with _blaming("map"):
        emitted = loosened(reader.emitted(document).value)
        if emitted == EMPTY:
            raise NoRuleError("map never calls emit")
        emits = unwound(writer, document, emitted)
        grouping = GroupWriter(emits)
    with _blaming("reduce"):
        result = loosened(reader.result(grouping.key, grouping.values).value)
        pipeline = emits.stages + grouping.stages(result)
    return Compiled(
        pipeline, tuple(writer.notes), document, emitted, emits.key, emits.value, result
    )


def merging(functions: Functions, row: Shape, style: Style) -> Document:
    """The stage that reduces a stored row with the one in `$$new`."""
    key, old, new = (variable("row", row.at(name)) for name in ("_id", "value", "value"))
    writer = ExpressionWriter(style, known={key: "$_id", old: "$value", new: "$$new.value"})
    with _blaming("reduce"):
        result = _reader(functions, style).result(key, array(old, new))
        value = writer.whole(stored(loosened(result.value)))
    return {"$replaceWith": {"_id": "$_id", "value": value}}


def _reader(functions: Functions, style: Style) -> IrReader:
    """A pipeline has no way back to JavaScript. In place of guards, its rows are compared."""
    idioms = COLLECTIONS if style is Style.EXACT else (*AGGREGATES, *COLLECTIONS)
    return IrReader(
        functions, Strategy(idioms, speculates=style is Style.PLAIN, keeps_guards=False)
    )


@contextmanager
def _blaming(stage: str) -> Iterator[None]:
    try:
        yield
    except NoRuleError as error:
        raise Untranslatable(SourceLine(stage), str(error)) from None
    except RecursionError:
        raise Untranslatable(SourceLine(stage), "this function is nested too deeply") from None
