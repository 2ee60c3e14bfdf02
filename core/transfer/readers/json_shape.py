"""Where the records lie in a JSON file that is one big object, judged from its start."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from mapfold.core.transfer.source import ImportSource
from mapfold.core.values.types import Document

TOP = "."

_HEAD_CHARACTERS = 1 << 18
_DEEPEST = 4
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"?|[{}\[\]]')
_CLOSERS = {"{": "}", "[": "]"}


def only_object(source: ImportSource) -> Document:
    """The file's one object, cut short if it is long. Empty if the file is anything else."""
    with source.text() as stream:
        text = stream.read(_HEAD_CHARACTERS).lstrip()
    closers, end, lacking = "", 0, ""
    for token in _TOKEN.finditer(text if text.startswith("{") else ""):
        if token[0] in _CLOSERS:
            closers = _CLOSERS[token[0]] + closers
        elif token[0] in "}]":
            end, lacking = token.end(), (closers := closers[1:])
            if not closers:
                end = len(text)
                break
    try:
        document: Document = json.loads(text[:end] + lacking)
    except (RecursionError, ValueError):
        return {}
    return {} if "_id" in document else document


def is_feature_collection(document: Document) -> bool:
    """GeoJSON. Its `type` may come after the features, and so be cut off."""
    match document:
        case {"type": "FeatureCollection", "features": list()}:
            return True
        case {"features": [{"type": "Feature"}, *_]}:
            return "type" not in document
    return False


def record_paths(document: Document) -> list[str]:
    """The arrays and id-keyed objects that could hold the records, the fullest first."""
    return [path for path, _ in sorted(_holders(document, ()), key=lambda found: -found[1])]


def _holders(value: Any, path: tuple[str, ...]) -> Iterator[tuple[str, int]]:
    if type(value) is list and value and {type(item) for item in value} in ({dict}, {list}):
        if type(value[0]) is dict or all(type(name) is str for name in value[0]):
            yield ".".join(path), len(value)
    elif type(value) is dict and _is_keyed(list(value.values())):
        yield ".".join(path) or TOP, len(value)
    elif type(value) is dict and len(path) < _DEEPEST:
        for name, item in value.items():
            yield from _holders(item, (*path, name))


def _is_keyed(values: list[Any]) -> bool:
    """Several objects, most of which share a field with the first."""
    if len(values) < 2 or any(type(value) is not dict for value in values):
        return False
    return sum(not values[0].keys().isdisjoint(value) for value in values) * 2 > len(values)
