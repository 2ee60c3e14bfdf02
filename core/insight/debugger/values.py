"""JavaScript values as they were at one moment, from resources/js/trial/debugger/describe.js."""

from __future__ import annotations

from typing import Any

from msgspec import Struct

from mapfold.core.wording import counted, shortened


class ValuePreview(Struct, frozen=True):
    """A value's `kind` and `text`, and the first of its `size` members, by name.

    The kinds are those of `typeof`, and null, array, date, bson, regex and error. Four stand where
    there is no value to show: getter, cycle, uninitialized, and failure for an expression that
    threw. The text of an array or an object is its class, if that is an unusual one.
    """

    kind: str
    text: str
    size: int = 0
    members: tuple[tuple[str, ValuePreview], ...] = ()

    def member(self, name: str) -> ValuePreview | None:
        return next((value for key, value in self.members if key == name), None)

    def brief(self, limit: int = 60) -> str:
        """The value on one line, of about so many characters."""
        if self.kind not in ("array", "object"):
            return shortened(self.text, limit)
        shown: list[str] = []
        room = limit - len(self.text)
        for name, value in self.members:
            label = "" if self.kind == "array" else f"{name}: "
            text = label + value.brief(max(room - len(label), 4))
            if room < 4 or (shown and len(text) > room):
                break
            shown.append(text)
            room -= len(text) + 2
        if len(shown) < self.size:
            shown.append("…" if shown or self.kind == "object" else counted(self.size, "item"))
        inside = ", ".join(shown)
        return f"{self.text} {f'[{inside}]' if self.kind == 'array' else f'{{{inside}}}'}".lstrip()


def values_of(table: list[list[Any]]) -> list[ValuePreview]:
    """Each row is a kind, a text, a size, and then names and the numbers of earlier rows."""
    values: list[ValuePreview] = []
    for kind, text, size, *rest in table:
        members = zip(rest[::2], map(values.__getitem__, rest[1::2]), strict=True)
        values.append(ValuePreview(kind, text, size, tuple(members)))
    return values
