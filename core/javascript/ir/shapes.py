"""What a value may be: its kinds, and those of its parts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from typing import Any

from mapfold.core.javascript.ir.operations import ANY, NULLISH
from mapfold.core.values.types import type_name

_KINDS = {"double": "number", "int": "number", "bool": "boolean", "missing": "undefined"}
_MOST_FIELDS = 300


@dataclass(frozen=True)
class Shape:
    """The type of a value. `element` covers an array's items, and an object's other fields.

    A `closed` object has exactly `fields`, by the job's own code and not by chance of the data, and
    in that order unless it is `reordered`. A `filled` array has an item. Nothing at all is known of
    the parts of an `unknown` value.
    """

    kinds: frozenset[str] = frozenset()
    fields: Mapping[str, Shape] = field(default_factory=dict, hash=False)
    element: Shape | None = None
    closed: bool = False
    reordered: bool = False
    filled: bool = False
    unknown: bool = False

    @property
    def present(self) -> frozenset[str]:
        return self.kinds - NULLISH

    @property
    def is_record(self) -> bool:
        return self.closed and self.kinds == {"object"}

    @property
    def item(self) -> Shape:
        return UNKNOWN if self.unknown else self.element or Shape()

    def at(self, name: str) -> Shape:
        found = self.fields.get(name) or self.item | of_kind("undefined")
        return found | of_kind("undefined") if self.kinds - {"object"} else found

    def without(self, kinds: frozenset[str]) -> Shape:
        return replace(self, kinds=self.kinds - kinds)

    def __or__(self, other: Shape) -> Shape:
        if self.unknown or other.unknown:
            return UNKNOWN
        element = self.item | other.item if self.element and other.element else None
        element = element or self.element or other.element
        kinds = self.kinds | other.kinds
        if "object" not in self.kinds or "object" not in other.kinds:
            owner = self if "object" in self.kinds else other
            return Shape(kinds, owner.fields, element, owner.closed, owner.reordered)
        absent = [each.item | of_kind("undefined") for each in (self, other)]
        fields = {
            name: self.fields.get(name, absent[0]) | other.fields.get(name, absent[1])
            for name in {**self.fields, **other.fields}
        }
        closed = self.closed and other.closed and self.fields.keys() == other.fields.keys()
        reordered = self.reordered or other.reordered or [*self.fields] != [*other.fields]
        return Shape(kinds, fields, element, closed, closed and reordered)


UNKNOWN = Shape(ANY, unknown=True)


def of_kind(*kinds: str) -> Shape:
    return Shape(frozenset(kinds))


def array_of(element: Shape, *, filled: bool = False) -> Shape:
    return Shape(frozenset({"array"}), element=element, filled=filled)


def joined(shapes: Iterable[Shape]) -> Shape:
    return reduce(or_, shapes, Shape())


def kind_of(value: Any) -> str:
    name = type_name(value)
    return _KINDS.get(name, name)


class ShapeCollector:
    """The shape of the values added so far, and the characters beyond ASCII in their text."""

    def __init__(self, letters: set[str] | None = None) -> None:
        self.letters = set() if letters is None else letters
        self._examples: dict[type, Any] = {}
        self._fields: dict[str, ShapeCollector] = {}
        self._element: ShapeCollector | None = None
        self._count = self._objects = 0

    def add(self, value: Any) -> None:
        kind = type(value)
        self._count += 1
        self._examples[kind] = value
        if kind is str and not value.isascii():
            self.letters.update(value)
        elif kind is list:
            for item in value:
                self._rest().add(item)
        elif kind is dict:
            self._objects += 1
            for name, item in value.items():
                if name not in self._fields and len(self._fields) < _MOST_FIELDS:
                    self._fields[name] = ShapeCollector(self.letters)
                (self._fields.get(name) or self._rest()).add(item)

    def shape(self, *, closed: bool = False) -> Shape:
        fields = {name: each.shape(closed=closed) for name, each in self._fields.items()}
        for name, each in self._fields.items():
            if each._count < self._objects:
                fields[name] |= of_kind("undefined")
                closed = False
        element = self._element.shape(closed=closed) if self._element else None
        return Shape(frozenset(map(kind_of, self._examples.values())), fields, element, closed)

    def _rest(self) -> ShapeCollector:
        self._element = self._element or ShapeCollector(self.letters)
        return self._element
