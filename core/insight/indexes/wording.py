"""An index's definition in words."""

from __future__ import annotations

from typing import Any

from mapfold.core.insight.indexes.listing import is_built_in
from mapfold.core.javascript.notation import brief
from mapfold.core.values.types import Document, exact, is_number, is_true, whole
from mapfold.core.wording import counted

TIME_UNITS = {86400: "day", 3600: "hour", 60: "minute", 1: "second"}

_FLAGS = {
    "hidden": "hidden",
    "unique": "unique",
    "prepareUnique": "refuses new duplicates",
    "sparse": "sparse",
    "clustered": "clustered",
}
_NOT_PROPERTIES = {
    *("v", "key", "name", "ns", "background", "weights", "originalSpec"),
    *("textIndexVersion", "2dsphereIndexVersion"),
}
_DEFAULTS = {"language_override": "language"}
_IGNORED_BY_STRENGTH = {1: "case and accents", 2: "case"}


def fields_text(index: Document) -> str:
    """A text index lists its fields under `weights`, with `_fts` and `_ftsx` in their place."""
    parts = []
    for path, kind in index["key"].items():
        if path == "_fts" and "weights" in index:
            parts += [_text_field(*each) for each in index["weights"].items()]
        elif path != "_ftsx":
            parts.append(_field(path, kind))
    return ", ".join(parts)


def properties_text(index: Document) -> str:
    """An option that has no words of its own is shown as it is."""
    words = ["unique"] if index["name"] == "_id_" else []
    words += [word for flag, word in _FLAGS.items() if is_true(index.get(flag, False))]
    words += ["built in"] if is_built_in(index) else []
    words += [
        _option(name, value)
        for name, value in index.items()
        if name not in {*_FLAGS, *_NOT_PROPERTIES} and (name, value) not in _DEFAULTS.items()
    ]
    return ", ".join(dict.fromkeys(words))


def _field(path: str, kind: Any) -> str:
    notes = ["wildcard"] if path.endswith("$**") and kind != "text" else []
    if not is_number(kind):
        notes.append(str(kind))
    elif exact(kind) < 0:
        notes.append("descending")
    return f"{path} ({', '.join(notes)})" if notes else path


def _text_field(path: str, weight: Any) -> str:
    return f"{path} (text)" if weight == 1 else f"{path} (text, weight {weight})"


def _option(name: str, value: Any) -> str:
    match name:
        case "partialFilterExpression":
            return f"only where {brief(value, 1000)}"
        case "expireAfterSeconds" if (seconds := whole(value)) is not None:
            return _expiry(seconds)
        case "collation":
            return _collation(value)
        case "default_language":
            return f"language {value}"
    return f"{name}: {brief(value, 1000)}"


def _expiry(seconds: int) -> str:
    if not seconds:
        return "documents expire at that date"
    unit = next(unit for unit in TIME_UNITS if seconds % unit == 0)
    return f"documents expire after {counted(seconds // unit, TIME_UNITS[unit])}"


def _collation(collation: Document) -> str:
    ignored = _IGNORED_BY_STRENGTH.get(collation.get("strength", 3))
    if ignored and collation.get("caseLevel"):
        ignored = "accents" if collation["strength"] == 1 else None
    notes = [f"ignores {ignored}"] if ignored else []
    notes += ["digits as numbers"] if collation.get("numericOrdering") else []
    return f"collation {collation['locale']}" + (f" ({'; '.join(notes)})" if notes else "")
