"""`$lookup` on frames."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from mapfold.core.columnar.frame import MOST_ROWS, Frame, concatenated, padded, read_frames
from mapfold.core.columnar.ranks import classes, ranks
from mapfold.core.columnar.values import replaced
from mapfold.core.query.pipeline.sources import sibling
from mapfold.core.query.pipeline.stage import StageScope
from mapfold.core.query.pipeline.vectorized.reshaping import Reshape, indexed, repeated
from mapfold.core.query.vectorized.expressions import of_documents
from mapfold.core.store import catalog
from mapfold.core.store.columns.building import constant
from mapfold.core.store.columns.column import Array, Column, Kind, offsets_of, spans
from mapfold.core.store.columns.segments import UnsuitedError
from mapfold.core.values.order import sort_key
from mapfold.core.values.paths import Path, split
from mapfold.core.values.stored import encode
from mapfold.core.values.types import Document

_MOST_JOINED_CHARACTERS = 2**24
_MOST_FOREIGN_BYTES = 2**28  # Of the columns to look in, which are all held at once.
_MOST_FOREIGN_RATIO = 8  # Times as many documents to look in as to look for.


def join(lookup: Document, unwinding: Document, setting: StageScope) -> Reshape:
    """An equality `$lookup`, with the `$unwind` of its result. No key may be an array."""
    context, target = setting.context, lookup["as"]
    is_plain = lookup.keys() == {"from", "localField", "foreignField", "as"} and "." not in target
    index_name = unwinding.get("includeArrayIndex", "")
    if not is_plain or unwinding["path"] != f"${target}" or "." in index_name:
        raise UnsuitedError
    other = catalog.find(context.file, sibling("$lookup", lookup["from"], setting))
    own = setting.namespace and catalog.find(context.file, setting.namespace)
    if (
        not other
        or not own
        or other.count > min(MOST_ROWS, max(own.count, 100) * _MOST_FOREIGN_RATIO)
    ):
        raise UnsuitedError
    local, foreign = split(lookup["localField"]), split(lookup["foreignField"])
    preserves = unwinding.get("preserveNullAndEmptyArrays", False)
    wanted = [foreign]

    @cache
    def table() -> tuple[Frame, dict[Any, int], Array, Array]:
        """The documents, a group for each key, their rows by group, and where each one starts."""
        documents = _held(read_frames(other, wanted, context.watch), wanted)
        keys = _keys(documents, foreign)
        groups, firsts = classes([ranks(keys, is_ordered=False)], len(keys))
        known = {key: group for group, key in enumerate(_identities(keys.take(firsts)))}
        sizes = np.bincount(groups, minlength=len(firsts) + 1)  # The last group is empty.
        return documents, known, np.argsort(groups, kind="stable"), offsets_of(sizes)

    def reshape(frame: Frame) -> Frame:
        keys, documents = _keys(frame, local), None
        lengths = found = np.arange(0)
        if len(frame):
            documents, known, members, offsets = table()
            used, places = keys.used()
            identities = _identities(Column(used, keys.entries))
            groups = np.array([known.get(key, len(known)) for key in identities]).take(places)
            lengths = np.diff(offsets).take(groups)
        rows, is_item = repeated(lengths, np.full(len(frame), preserves))
        if documents is not None:
            found = members[spans(offsets[groups], lengths)]

        def fetch(path: Path) -> Column:
            if path[0] != target:
                return frame.column(path).take(rows)
            if len(path) == 1:
                raise UnsuitedError
            if documents is None:
                wanted.append(path[1:])
                return constant(Kind.MISSING, len(rows))
            return padded(is_item, documents.column(path[1:]).take(found), Kind.MISSING)

        return indexed(Frame(frame.numbers[rows], fetch), index_name, lengths, is_item)

    return reshape


def look_up(spec: Document, setting: StageScope) -> Reshape:
    """An equality `$lookup` by the row evaluator, once for each key. It pays where keys repeat."""
    if "pipeline" in spec or "." in (target := spec["as"]):
        raise UnsuitedError
    stage, top = setting.parse([{"$lookup": spec}], setting), split(spec["localField"])[0]

    def reshape(frame: Frame) -> Frame:
        room = _MOST_JOINED_CHARACTERS
        if len(frame.column((top,)).used()[0]) > max(len(frame) // 4, 1000):
            raise UnsuitedError

        def found(document: Document) -> Any:
            nonlocal room
            matches = next(stage.over([document]))[target]
            if (room := room - len(encode(matches))) < 0:
                raise UnsuitedError
            return matches

        column = of_documents(found, frozenset([top]), setting.context)(frame)
        return frame.with_fields({target: column}, lambda name: True)

    return reshape


def _held(frames: Iterable[Frame], paths: list[Path]) -> Frame:
    """All of them as one frame, unless these columns of theirs are too large."""
    held, room = [], _MOST_FOREIGN_BYTES
    for frame in frames:
        held.append(frame)
        if (room := room - sum(frame.column(path).entries.size for path in set(paths))) < 0:
            raise UnsuitedError
    return concatenated(held)


def _keys(frame: Frame, path: Path) -> Column:
    column = frame.column(path)
    if np.isin(column.kinds, (Kind.ARRAY, Kind.THROUGH)).any():
        raise UnsuitedError
    return replaced(column, Kind.MISSING, Kind.NULL)


def _identities(keys: Column) -> list[Any]:
    values = keys.values()
    if keys.entries.present == {Kind.STRING}:
        return values
    return [each if type(each) is str else sort_key(each) for each in values]
