"""What the text says of a name that is being typed: whose member it is, or what is in scope."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache

from msgspec import Struct, field

from mapfold.core.javascript.editing.recovery import RecoveredTree
from mapfold.core.javascript.editing.referents import referent_of
from mapfold.core.javascript.nodes import members
from mapfold.core.javascript.scopes import Path, visible_bindings
from mapfold.core.javascript.syntax import NAMES, line_of, text_of

_PLACEHOLDER = "$typed"


class CompletionContext(Struct, frozen=True):
    """`names` are the script's own that fit here, each with its kind.

    `owner` is the code before the dot, or "" for a bare name, or None where no known name belongs.
    If the owner is a part of `this`, `path` leads to it from the `this` on `line`.
    """

    owner: str | None = None
    names: Mapping[str, str] = field(default_factory=dict)
    path: Path | None = None
    line: int = 0


@lru_cache(maxsize=1)  # It is the same for each letter of a word.
def completion_context(before: str, after: str) -> CompletionContext:
    """For a name between two texts."""
    token = RecoveredTree(before + _PLACEHOLDER + after, len(before)).token_at(len(before))
    if token.parent and token == token.parent.child_by_field_name("property"):
        owner = token.parent.named_children[0]
        found = referent_of(owner)
        if found and found.root.type == "this":
            return CompletionContext(text_of(owner), {}, found.path, line_of(found.root))
        known = filter(None, members(found.root) if found else ())
        return CompletionContext(text_of(owner), dict.fromkeys(known, "property"))
    if token.type not in NAMES or before.rstrip().removesuffix("...").endswith("."):
        return CompletionContext()
    names: dict[str, str] = {}
    for name, kind, _, _ in visible_bindings(token):
        if name != token:
            names.setdefault(text_of(name), "variable" if kind == "assignment" else kind)
        elif kind != "assignment":
            return CompletionContext()  # A new name is being declared.
    return CompletionContext("", names)
