"""The conditions of a summary's query that do not fit their fields' types."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from mapfold.core.errors import Error
from mapfold.core.javascript.literal import parse_document, parse_literal
from mapfold.core.javascript.notation import shell_text
from mapfold.core.query.expressions.date_reading import read_date
from mapfold.core.summaries.choices import Summary
from mapfold.core.summaries.conversions import SPELLINGS, kind_of, spellings_for
from mapfold.core.summaries.fields import Fields
from mapfold.core.summaries.notices import WORDS, Notice, readings, words
from mapfold.core.summaries.querying import ORDERING, QueryOperand, comparisons_in, with_values


def query_notices(summary: Summary, fields: Fields) -> Iterator[Notice]:
    found = (
        _notice(summary, fields, each) for each in comparisons_in(parse_document(summary.query))
    )
    yield from {notice.text: notice for notice in found if notice}.values()


def _notice(summary: Summary, fields: Fields, comparison: QueryOperand) -> Notice | None:
    path, kind = comparison.path, kind_of(comparison.value)
    kinds, spelling = fields.kinds(path), summary.spelling_of(path)
    if kinds == [kind] == ["string"] and comparison.operator in ORDERING:
        return _ordered_as_text(summary, fields, comparison)
    is_read = bool(spelling) and SPELLINGS[spelling].gives == kind
    if is_read or not kinds or kind not in WORDS or kind in ("object", "array"):
        return None
    if kind in kinds:
        texts = (value for value in fields.values(path) if type(value) is str)
        spellings = spellings_for(texts, kind)
        text = f"{path} holds some {words(kind)} as text, which the query passes over."
        return Notice(text, readings(summary, path, spellings)) if spellings else None
    text = f"{path} holds {words(kinds[0])}, but the query compares it with {words(kind)}."
    if kind != "string":
        remedies = readings(summary, path, fields.spellings(path, kind))
        as_text = _with_integers_as_text(summary, path) if kinds[0] == "string" else None
        return Notice(text, remedies | ({"Compare with text": as_text} if as_text else {}))
    retyped = _retyped(summary, path, kinds[0])
    return Notice(text, {f"Compare with {words(kinds[0])}": retyped} if retyped else {})


def _ordered_as_text(summary: Summary, fields: Fields, comparison: QueryOperand) -> Notice | None:
    """As text, "9" is above "10". Codes of one length, and dates that start alike, are in order."""
    path, _, operand = comparison
    texts = [operand, *fields.values(path)]
    is_in_order = {
        "number": len(set(map(len, texts))) == 1,
        "date": len({re.sub(r"\d", "0", text[:10]) for text in texts}) == 1
        and operand[:4].isdigit(),
    }
    kind = next((kind for kind in is_in_order if fields.may_hold(path, kind)), "")
    if not kind or is_in_order[kind]:
        return None
    text = f"{path} holds {words(kind)} as text, which the query compares letter by letter."
    retyped = _retyped(summary, path, kind)
    return Notice(text, readings(retyped, path, fields.spellings(path, kind)) if retyped else {})


def _retyped(summary: Summary, path: str, kind: str) -> Summary | None:
    """The summary, with the path's texts in its query read as that type, if any can be."""

    def change(comparison: QueryOperand) -> Any:
        value = comparison.value
        if comparison.path != path or type(value) is not str:
            return value
        try:
            if kind == "date":
                return read_date(value) if SPELLINGS["date"].reads(value) else value
            read = parse_literal(f"ObjectId({shell_text(value)})" if kind == "objectId" else value)
        except Error:
            return value
        return read if kind_of(read) == kind else value

    return _with_operands(summary, change)


def _with_integers_as_text(summary: Summary, path: str) -> Summary | None:
    """For codes such as a zip. A range is left alone, since text has another order."""

    def change(each: QueryOperand) -> Any:
        is_code = each.path == path and each.operator not in ORDERING and type(each.value) is int
        return str(each.value) if is_code else each.value

    return _with_operands(summary, change)


def _with_operands(summary: Summary, change: Callable[[QueryOperand], Any]) -> Summary | None:
    query = parse_document(summary.query)
    changed = with_values(query, change)
    return replace(summary, query=shell_text(changed)) if changed != query else None
