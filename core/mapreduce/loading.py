"""Giving QuickJS a batch of documents, each text in the form that is quickest for it to read."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import orjson

from mapfold.core.errors import Error
from mapfold.core.javascript.builtins import OBJECT_MEMBERS
from mapfold.core.javascript.runtime.interpreter import Interpreter, typed, with_types
from mapfold.core.mapreduce.task import RunPlan
from mapfold.core.store.batches import Batch, Fields, extractable, read_numbered
from mapfold.core.store.collection import Collection
from mapfold.core.values.stored import MISSING_TEXT

_DATE, _OBJECT_ID = '{"$date":', '{"$oid":"'
_ID_LENGTH = len(_OBJECT_ID + '"},') + 24
_DIGITS, _TOO_LATE = str.maketrans("123456789", "0" * 9), "0" * 16  # For JavaScript's dates.
_MOST_ADDITIONS = 3  # After each, reading starts again.
_SAFE_DEPTH = 90
_FEW = 0.25  # With a smaller share of a batch chosen, Python picks the values out.
# What follows a field's name if it holds a document, an array with one, or an array of arrays.
_HOLDS_OBJECTS = r'(?:\[(?:[^\[{\]"]++|"(?:[^"\\]++|\\.)*+")*+[\[{]|\{(?!"\$(?!code)[a-z]+":))'


class ValuesText(NamedTuple):
    """Many values as text.

    `tagged` is a stored array with at most so many `marks`: tags and escaped names. `typed` is one
    that keeps its numbers' types, `dates` an array of times, and `ids` stored ids between commas.
    """

    form: Literal["tagged", "typed", "dates", "ids"]
    text: str
    marks: int = 0

    @classmethod
    def of(cls, text: str, keeps_types: bool) -> ValuesText:
        text, is_typed = with_types(text) if keeps_types else (text, False)
        return cls("typed" if is_typed else "tagged", text, text.count('"$') if "$" in text else 0)


class Loader:
    """The loading of one worker's batches. `fields` grows if map asks for others."""

    def __init__(self, js: Interpreter, plan: RunPlan) -> None:
        self.fields = plan.fields
        self.met_stored_code = False
        self._js = js
        self._plan = plan
        self._additions = 0
        self._current: tuple[Collection, Batch] | None = None
        self._failure: Error | None = None

    def load_documents(self, text: str) -> None:
        self._js.run("loadDocuments", *self._described(text))

    def load(self, collection: Collection, batch: Batch) -> None:
        self._current = collection, batch
        if batch.bodies is not None:
            self._load_bodies([batch.bodies[position] for position in batch.chosen])
            return
        count, everything = len(batch.chosen), range(len(batch.numbers))
        positions: Sequence[int] | None = None
        if batch.chosen != everything and count > _FEW * len(everything):
            positions, batch = list(batch.chosen), replace(batch, chosen=everything)
        plan, names = self._plan, sorted(self.fields or ())
        if plan.omits_missing:
            absent = f"[{','.join([MISSING_TEXT] * len(batch.numbers))}]"
            names = [name for name in names if batch.columns[name] != absent]
        columns = [self._column(name, batch.chosen_text(name), len(batch.chosen)) for name in names]
        self._js.run(
            "loadColumns",
            json.dumps([(name, each.form) for name, each in zip(names, columns, strict=True)]),
            count,
            orjson.dumps(positions).decode(),
            _document_kind(plan),
            *(part for each in columns for part in (each.text, each.marks)),
        )

    def whole_documents(self) -> ValuesText | None:
        """Those of the current batch. JavaScript asks for them, so a failure has to wait."""
        assert self._current
        collection, batch = self._current
        try:
            wholes = read_numbered(collection, batch.chosen_numbers(), None)
            bodies = [body for each in wholes for body in each.bodies or ()]
            return self._described(f"[{','.join(bodies)}]")
        except Error as error:
            self._failure = error
            return None

    def add_fields(self) -> bool:
        """Add the fields that map asked for in the last batch. Return whether there were any."""
        if self._failure:
            raise self._failure
        if not self._plan.adds_fields or self.fields is None:
            return False
        if not (names := frozenset(json.loads(self._js.run("takeNamesAskedFor")))):
            return False
        self._additions += 1
        is_worthwhile = self._additions <= _MOST_ADDITIONS and not names & OBJECT_MEMBERS
        is_text = all(map(str.isprintable, names))
        self.fields = extractable(self.fields | names) if is_worthwhile and is_text else None
        return True

    def _load_bodies(self, bodies: list[str]) -> None:
        fields = self._plan.fields_beside_whole
        lines = "" if fields is None else "\n".join(bodies)
        if not lines or '{"$code":' in lines or any(map(_may_be_deep, bodies)):
            self.load_documents(f"[{','.join(bodies)}]")
        else:
            self._js.run("loadLines", json.dumps(sorted(fields or ())), typed(lines))

    def _column(self, name: str, text: str, count: int) -> ValuesText:
        if times := _times_in(text, count):
            return ValuesText("dates", times)
        if len(text) == count * _ID_LENGTH + 1 and text.count(_OBJECT_ID) == count:
            return ValuesText("ids", text[1:-1])
        return self._described(text, name)

    def _described(self, text: str, name: str | None = None) -> ValuesText:
        if "{" not in text:
            return ValuesText("tagged", text)
        values = ValuesText.of(text, _may_be_emitted(self._plan.emitted_fields, name, text))
        if values.marks and '{"$code":' in text:
            self.met_stored_code = True
        return values


def _may_be_deep(body: str) -> bool:
    """Inside an emitted value, such a document might pass the depth at which emit refuses it."""
    return len(body) > 2 * _SAFE_DEPTH and body.count("{") + body.count("[") > _SAFE_DEPTH


def _document_kind(plan: RunPlan) -> str:
    if plan.omits_missing:
        return "sparse"
    return "partial" if plan.adds_fields else "reused" if plan.reuses_document else "new"


def _may_be_emitted(emitted: Fields, column: str | None, text: str) -> bool:
    if emitted is None or column in emitted:
        return True
    return any(re.search(f'"{name}":{_HOLDS_OBJECTS}', text) for name in emitted)


def _times_in(text: str, count: int) -> str | None:
    """An array of the times, if each of so many values is a date that JavaScript can hold."""
    if not text.startswith(_DATE, 1):
        return None
    times = text[len(_DATE) + 1 : -2].replace("}," + _DATE, ",")
    are_all = len(text) - len(times) == count * len(_DATE + "}") + 2 and '"' not in times
    return f"[{times}]" if are_all and _TOO_LATE not in times.translate(_DIGITS) else None
