"""What could come next in a function: a field of the input, a scope variable or a helper."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from mapfold.core.javascript.builtins import COMMON_MEMBERS, COMMON_METHODS

_NAME = r"(?:[^\W\d]|\$)[\w$]*"
_STEP = re.compile(rf"""\??\.({_NAME})|\[(?:"([^"]*)"|'([^']*)'|[^]["']+)\]""")
_TYPING = re.compile(
    rf"(?<![\w$.])(?:(?P<root>{_NAME})(?P<steps>(?:{_STEP.pattern})*)(?P<dot>\??\.))?"
    rf"(?P<word>{_NAME})?$"
)
_LOOK_BACK = 200


@dataclass(frozen=True)
class Vocabulary:
    """The names to complete. `fields` has the types found at each dotted path of `this`."""

    fields: Mapping[str, Iterable[str]] = field(default_factory=dict)
    variables: tuple[str, ...] = ()


@dataclass(frozen=True)
class Suggestion:
    """One completion, whose `text` replaces the `typed` characters before the cursor."""

    name: str
    kind: str
    typed: str
    text: str


def suggestions(before: str, vocabulary: Vocabulary, *, asked: bool = False) -> list[Suggestion]:
    """For a cursor after `before`. Unless `asked`, only after a dot or in a word half typed."""
    found = _TYPING.search(before[-_LOOK_BACK:])
    if not found:
        return []
    word, dot = found["word"] or "", found["dot"] or ""
    if found["root"] == "this":
        names = _members(found["steps"], vocabulary)
    elif dot:
        names = dict.fromkeys(
            COMMON_MEMBERS.get(found["root"] + found["steps"], "").split(), "helper"
        )
    else:
        variables = filter(_is_name, vocabulary.variables)
        names = dict.fromkeys(variables, "scope") | dict.fromkeys(
            COMMON_MEMBERS[""].split(), "helper"
        )
    if not asked and (word in names or (not dot and len(word) < 2)):
        return []
    return [
        Suggestion(name, kind, dot + word, _spelled(name, dot))
        for name, kind in names.items()
        if (name.lower().startswith(word.lower()) if dot or asked else name.startswith(word))
    ]


def _members(steps: str, vocabulary: Vocabulary) -> dict[str, str]:
    """The names that can follow `this` and then `steps`, each with its kind."""
    names = ["".join(step) for step in _STEP.findall(steps)]  # A position has no name.
    path = ".".join(filter(None, names))
    types = [] if names and not names[-1] else list(vocabulary.fields.get(path, ()))
    prefix = f"{path}." if path else ""
    inner = {
        other.removeprefix(prefix): ", ".join(kinds)
        for other, kinds in vocabulary.fields.items()
        if other.startswith(prefix) and "." not in other.removeprefix(prefix)
    }
    methods = {
        name: f"of {kind}" for kind in types for name in COMMON_METHODS.get(kind, "").split()
    }
    # An array's documents have the fields; the array itself does not.
    return methods if "array" in types and "object" not in types else inner | methods


def _is_name(name: str) -> bool:
    return name.replace("$", "_").isidentifier()


def _spelled(name: str, dot: str) -> str:
    if _is_name(name):
        return dot + name
    return f"{'?.' if dot == '?.' else ''}[{json.dumps(name, ensure_ascii=False)}]"
