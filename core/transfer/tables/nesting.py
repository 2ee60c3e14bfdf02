"""Nested documents from column names such as `address.city`, `tags.0` and `tags[0]`."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Any

from mapfold.core.transfer.tables.cells import FieldPath
from mapfold.core.values.types import MAX_DEPTH, Document

Build = Callable[[Sequence[Any]], Any]
"""Makes a value from a row's values, in which None is an empty cell. None means no value."""

_FIGURES = re.compile(r"[\d.]+")
_ABBREVIATED = re.compile(r"(?:No|Nr|Qty|Avg|Max|Min|Approx)\.\w+ .*|\w{1,4}\.No")
_PERIOD = re.compile(r".*\d|jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sept?|o[ck]t|nov|de[cz]", re.I)


class Nesting:
    """How the columns nest. It has to `see` every row first.

    Columns `a` and `a.b` are one field of two types, unless some row fills both. Then `a.b` is
    a field's whole name.
    """

    def __init__(self, names: list[str]) -> None:
        self._names = names
        self._paths = field_paths(names)
        holders: dict[FieldPath, list[int]] = {}
        for index, path in enumerate(self._paths):
            holders.setdefault(path, []).append(index)
        self._rivals = [
            (outer, inner)
            for inner, path in enumerate(self._paths)
            for end in range(1, len(path) + 1)
            for outer in holders.get(path[:end], ())
            if outer != inner
        ]

    def see(self, columns: Sequence[Sequence[str]]) -> None:
        for outer, inner in self._rivals:
            if any(map(all, zip(columns[outer], columns[inner], strict=True))):
                self._paths[inner] = (self._names[inner],)

    @property
    def depth(self) -> int:
        return max(map(len, self._paths))

    def documents(
        self, columns: Sequence[Sequence[Any]], spell: Callable[[str], str] = str
    ) -> list[Document]:
        """A document for each row of the columns' values. `spell` is applied to every name."""
        rows = zip(*columns, strict=True)
        if self.depth > 1:
            build = _object(_branches(list(enumerate(self._paths)), spell))
            return list(map(build, rows))
        names = list(map(spell, self._names))
        if any(None in values for values in columns):
            return [
                {n: v for n, v in zip(names, row, strict=True) if v is not None} for row in rows
            ]
        return list(map(dict, map(zip, repeat(names), rows)))


def field_paths(names: list[str]) -> list[FieldPath]:
    """A number after a dot is a field in an array, or in a series such as `sales.2023, sales.2024`.

    Alone, as in `rate.5`, or after a period, as in `Q1.2024`, it is part of the name. So are
    lone words after a capitalised one, as in `Est.delivery date`.
    """
    paths = [_split(name) for name in names]
    children: dict[FieldPath, set[str]] = {}
    for path in paths:
        for end in range(1, len(path)):
            children.setdefault(path[:end], set()).add(path[end])

    def is_field(parent: FieldPath, part: str) -> bool:
        siblings = children[parent]
        is_series = len(siblings) > 1 and not _PERIOD.fullmatch(parent[-1])
        if " " in part and len(siblings) == 1 and parent[-1][0].isupper():
            return False
        return not part.isdigit() or "0" in siblings or is_series

    return [
        path if all(is_field(path[:end], path[end]) for end in range(1, len(path))) else (name,)
        for name, path in zip(names, paths, strict=True)
    ]


def _split(name: str) -> FieldPath:
    """`No.`, `Price incl. VAT` and `1.0` are prose, not paths."""
    parts = re.sub(r"(?<=.)\[(\d+)\](?=[.\[]|$)", r".\1", name).split(".")
    nests = len(parts) < MAX_DEPTH and all(part and part == part.strip() for part in parts)
    is_prose = _FIGURES.fullmatch(name) or _ABBREVIATED.fullmatch(name)
    return tuple(parts) if nests and not is_prose else (name,)


def _branches(
    columns: list[tuple[int, FieldPath]], spell: Callable[[str], str]
) -> dict[str, Build]:
    groups: dict[str, list[tuple[int, FieldPath]]] = {}
    for index, path in columns:
        groups.setdefault(path[0], []).append((index, path[1:]))
    return {spell(name): _field(group, spell) for name, group in groups.items()}


def _field(columns: list[tuple[int, FieldPath]], spell: Callable[[str], str]) -> Build:
    own = [index for index, path in columns if not path]
    branches = _branches([(index, path) for index, path in columns if path], spell)
    positions = [spell(str(position)) for position in range(len(branches))]
    is_array = branches.keys() == set(positions)
    nested = _array([branches[name] for name in positions]) if is_array else _object(branches)

    def build(row: Sequence[Any]) -> Any:
        for index in own:
            if row[index] not in (None, ""):
                return row[index]
        return nested(row) or (row[own[0]] if own else None)

    return build


def _object(branches: dict[str, Build]) -> Build:
    return lambda row: {
        name: value for name, build in branches.items() if (value := build(row)) is not None
    }


def _array(elements: list[Build]) -> Build:
    def build(row: Sequence[Any]) -> list[Any]:
        values = [element(row) for element in elements]
        while values and values[-1] is None:
            values.pop()
        return values

    return build
