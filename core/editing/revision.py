"""One document as the user saw it and as they want it, and how that reaches the database."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from functools import partial
from typing import Any

from msgspec import Struct, field

from mapfold.core.editing.differences import differences, same
from mapfold.core.editing.target import EditedCollection
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.paths import Path
from mapfold.core.values.types import MISSING, Document

_NAMED_DIFFERENCES = 3


class Revision(Struct, frozen=True):
    """An edit of one document. `before` may be just the part that `projection` shows."""

    before: Document
    after: Document
    projection: Document = field(default_factory=dict)

    def save(
        self, target: EditedCollection, *, anyway: bool = False, own: Document | None = None
    ) -> Document:
        """The document as saved. Having become `own`, the user's last save, is no conflict."""
        if not same(self.before["_id"], self.after.get("_id", MISSING)):
            message = "A document's _id cannot change. Clone the document to give it another."
            raise Error(ErrorCode.ImmutableField, message)
        current = target.stored(self.before)
        shown = target.stored(self.before, self.projection) if self.projection else current
        if not (anyway or same(current, own) or same(shown, self.before)):
            raise _conflict(self.before, shown)
        wanted = merged(self.before, self.after, shown)
        new: Document = merged(shown, wanted, current, by_position=True)
        # Whole documents as literals, since a dotted path cannot spell every field's name.
        unchanged = {"$eq": ["$$ROOT", {"$literal": current}]}
        statement = {
            "q": {"_id": {"$eq": current["_id"]}, "$expr": unchanged},
            "u": [{"$replaceWith": {"$literal": new}}],
        }
        if not target.command("update", updates=[statement])["n"]:
            raise _conflict(current, target.stored(current))
        return new


def merged(before: Any, after: Any, current: Any, *, by_position: bool = False) -> Any:
    """`current`, with the changes that lead from `before` to `after`.

    An array that differs in `current` is refused, since its elements may have moved. `by_position`
    vouches that they have not: `before` is just another view of `current`.
    """
    if same(before, after):
        return current
    is_hidden = by_position and before is MISSING
    if same(before, current) or not (is_hidden or type(before) in (dict, list)):
        return after
    merge = partial(merged, by_position=by_position)
    if type(before) is type(after) is type(current) is dict:
        names = {**after, **current} if list(before) == list(current) else {**current, **after}
        fields = {
            name: merge(*(side.get(name, MISSING) for side in (before, after, current)))
            for name in names
        }
        return {name: value for name, value in fields.items() if value is not MISSING}
    is_array = type(before) is type(after) is type(current) is list
    if by_position and is_array and len(before) == len(after) == len(current):
        return list(map(merge, before, after, current))
    raise Error(
        ErrorCode.BadValue,
        "This would overwrite parts of the document that are hidden, or that have changed "
        "meanwhile. Copy what you typed, and open the whole document afresh.",
    )


def with_value(holder: Any, path: Path, value: Any) -> Any:
    """A copy of `holder` that has `value` at `path`."""
    if not path:
        return value
    name, rest = path[0], path[1:]
    if type(holder) is list and name.isdecimal() and int(name) < len(holder):
        place = int(name)
        return [*holder[:place], with_value(holder[place], rest, value), *holder[place + 1 :]]
    fields = holder if type(holder) is dict else {}
    return {**fields, name: with_value(fields.get(name, MISSING), rest, value)}


def without(holder: Any, paths: Collection[Path]) -> Any:
    """A copy of `holder` that lacks the values at these paths. Later elements move up."""
    if not paths or type(holder) not in (dict, list):
        return holder
    inside: dict[str, list[Path]] = defaultdict(list)
    for path in paths:
        inside[path[0]].append(path[1:])
    items = holder.items() if type(holder) is dict else enumerate(holder)
    kept = {n: without(item, inside[str(n)]) for n, item in items if () not in inside[str(n)]}
    return kept if type(holder) is dict else list(kept.values())


def _conflict(seen: Document, current: Document) -> Error:
    changes = [f"{each.field} is now {each.after}" for each in differences(seen, current)]
    named = "; ".join(changes[:_NAMED_DIFFERENCES]) or "its fields are in another order"
    more = "; and more" if len(changes) > _NAMED_DIFFERENCES else ""
    return Error(ErrorCode.WriteConflict, f"This document has changed meanwhile: {named}{more}.")
