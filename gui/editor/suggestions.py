"""What could come next in a script: a field of the input, one of its own names or a helper."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Mapping

from msgspec import Struct

from mapfold.core.javascript.builtins import COMMON_MEMBERS, COMMON_METHODS
from mapfold.core.javascript.editing.completion import CompletionContext, completion_context
from mapfold.core.javascript.scopes import ELEMENT, Path

Fields = Mapping[str, Iterable[str]]  # The types found at each dotted path of `this`.
FieldsAt = Callable[[int], Fields | None]  # Those of a `this` on this line.

_TYPING = re.compile(r"(?P<dot>(?:\?|(?<!\.))\.)?(?P<word>(?<![\w$])(?:[^\W\d]|\$)[\w$]*)?\Z")
_LOOK_BACK = 200
# Enter after one of these must start a line, whichever names begin with it.
_KEYWORDS = frozenset(
    {"break", "continue", "do", "else", "false", "null", "return", "this", "true", "undefined"}
)


class Suggestion(Struct, frozen=True):
    """One completion, whose `text` replaces the `typed` characters before the cursor."""

    name: str
    kind: str
    typed: str
    text: str


def suggestions(
    before: str, fields_at: FieldsAt, after: str = "", *, asked: bool = False
) -> list[Suggestion]:
    """For a cursor between two texts. Unless `asked`, only after a dot or in a word half typed."""
    found = _TYPING.search(before[-_LOOK_BACK:])
    assert found  # It can match nothing, at the end.
    word, dot = found["word"] or "", found["dot"] or ""
    if not (asked or dot) and (len(word) < 2 or word in _KEYWORDS):
        return []
    names = _names(completion_context(before.removesuffix(word), after), fields_at)
    if not asked and word in names:
        return []
    return [
        Suggestion(name, kind, dot + word, _spelled(name, dot))
        for name, kind in names.items()
        if (name.lower().startswith(word.lower()) if dot or asked else name.startswith(word))
    ]


def _names(context: CompletionContext, fields_at: FieldsAt) -> dict[str, str]:
    if context.path is not None:
        return _members(context.path, fields_at(context.line) or {})
    if context.owner is None:
        return {}
    helpers = dict.fromkeys(COMMON_MEMBERS.get(context.owner, "").split(), "helper")
    return {**context.names, **helpers, **context.names}  # The script's own come first, and win.


def _members(steps: Path, fields: Fields) -> dict[str, str]:
    """The names that can follow `this` and then `steps`, each with its kind."""
    path = ".".join(filter(None, steps))
    types = [] if steps and steps[-1] is ELEMENT else list(fields.get(path, ()))
    prefix = f"{path}." if path else ""
    inner = {
        other.removeprefix(prefix): ", ".join(kinds)
        for other, kinds in fields.items()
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
