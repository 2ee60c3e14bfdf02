"""A job's stages in one style, before anything has been run."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from mapfold.core.insight.translate.nulls import stored
from mapfold.core.insight.translate.reading.stages import Stages
from mapfold.core.insight.translate.refusal import NoRuleError, Untranslatable, Where
from mapfold.core.insight.translate.shapes import Shape
from mapfold.core.insight.translate.style import Style
from mapfold.core.insight.translate.terms import EMPTY, Term, array, variable
from mapfold.core.insight.translate.writing.grouping import Grouping
from mapfold.core.insight.translate.writing.unwinding import unwound
from mapfold.core.insight.translate.writing.writer import Writer
from mapfold.core.mapreduce.task import Functions
from mapfold.core.values.types import Document


@dataclass(frozen=True)
class Compiled:
    """`stages` make `{_id, value}` rows of the input. The terms are what they were made from."""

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
    stages, writer = Stages(functions, style), Writer(style, letters)
    document = variable("this", shape)
    with _blaming("map"):
        emitted = stages.emitted(document)
        if emitted == EMPTY:
            raise NoRuleError("map never calls emit")
        emits = unwound(writer, document, emitted)
        grouping = Grouping(emits)
    with _blaming("reduce"):
        result = stages.result(grouping.key, grouping.values)
        pipeline = emits.stages + grouping.stages(result)
    return Compiled(
        pipeline, tuple(writer.notes), document, emitted, emits.key, emits.value, result
    )


def merging(functions: Functions, row: Shape, style: Style) -> Document:
    """The stage that reduces a stored row with the one in `$$new`."""
    key, old, new = (variable("row", row.at(name)) for name in ("_id", "value", "value"))
    writer = Writer(style, known={key: "$_id", old: "$value", new: "$$new.value"})
    with _blaming("reduce"):
        value = writer.whole(stored(Stages(functions, style).result(key, array(old, new))))
    return {"$replaceWith": {"_id": "$_id", "value": value}}


@contextmanager
def _blaming(stage: str) -> Iterator[None]:
    try:
        yield
    except NoRuleError as error:
        raise Untranslatable(Where(stage), str(error)) from None
    except RecursionError:
        raise Untranslatable(Where(stage), "this function is nested too deeply") from None
