"""A pipeline as text to paste: into the shell, into Python, or as Extended JSON."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from datetime import datetime
from typing import Any

from mapfold.core.javascript.notation import shell_text
from mapfold.core.values.extended import to_extended
from mapfold.core.values.types import Document

_WIDTH = 80


def as_shell(
    collection: str, pipeline: list[Document], scalar: Callable[[Any], str] = shell_text
) -> str:
    is_plain = collection.isascii() and collection.isalpha() and collection not in _DB_MEMBERS
    target = collection if is_plain else f"getCollection({_json(collection)})"
    return f"db.{target}.aggregate({_stages(pipeline, scalar, _shell_name)})"


def as_python(collection: str, pipeline: list[Document]) -> str:
    imports: set[str] = set()

    def scalar(value: Any) -> str:
        if type(value) is str:
            return _json(value)
        if type(value) is float and not math.isfinite(value):
            return f'float("{value}")'
        if type(value) is datetime:
            imports.add("import datetime\n")
        elif type(value).__module__.startswith("bson"):
            imports.add(f"from bson import {type(value).__name__}\n")
        return repr(value)

    call = f"db[{_json(collection)}].aggregate({_stages(pipeline, scalar, _json)})"
    return "".join(sorted(imports, reverse=True)) + "\n" * bool(imports) + call


def as_json(collection: str, pipeline: list[Document]) -> str:
    return _stages(to_extended(pipeline), _json, _json)


# `db.stats` is a method, whatever collections there are.
_DB_MEMBERS = frozenset({"aggregate", "auth", "eval", "group", "hello", "help", "logout", "stats"})
_DB_MEMBERS |= {"constructor", "version", "watch"}


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _shell_name(name: str) -> str:
    return shell_text({name: 0}).removeprefix("{").removesuffix(": 0}")


def _stages(
    pipeline: list[Document], scalar: Callable[[Any], str], name: Callable[[str], str]
) -> str:
    def laid_out(value: Any, indent: str, taken: int) -> str:
        if type(value) not in (dict, list):
            return scalar(value)
        line = on_one_line(value)
        if taken + len(line) < _WIDTH or not value:
            return line
        labelled = labels(value)
        if type(value) is dict and len(value) == 1 and next(iter(value)).startswith("$"):
            [(label, only)] = labelled  # An operator shares its operand's brackets' lines.
            return f"{{{label}{laid_out(only, indent, taken + len(label) + 2)}}}"
        inner = indent + "  "
        lines = [inner + at + laid_out(item, inner, len(inner + at)) for at, item in labelled]
        return line[0] + "\n" + ",\n".join(lines) + "\n" + indent + line[-1]

    def on_one_line(value: Any) -> str:
        if type(value) not in (dict, list):
            return scalar(value)
        inside = ", ".join(label + on_one_line(item) for label, item in labels(value))
        return f"[{inside}]" if type(value) is list else f"{{{inside}}}"

    def labels(value: Any) -> list[tuple[str, Any]]:
        if type(value) is list:
            return [("", item) for item in value]
        return [(f"{name(key)}: ", item) for key, item in value.items()]

    return "[\n" + ",\n".join("  " + laid_out(stage, "  ", 2) for stage in pipeline) + "\n]"
