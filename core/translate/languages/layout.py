"""Writing nested values in a language's literals, on lines of a readable length."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from msgspec import Struct

_WIDTH = 80


class Bracketed(NamedTuple):
    """A document or an array: each item is a value with the text before and after it."""

    opening: str
    items: list[tuple[str, Any, str]]
    closing: str
    separator: str = ","
    padding: str = ""  # Inside the brackets, where all is on one line.


def elements(
    values: list[Any], opening: str = "[", closing: str = "]", padding: str = ""
) -> Bracketed:
    return Bracketed(opening, [("", value, "") for value in values], closing, padding=padding)


def pairs(spell: Callable[[str], str], document: dict[str, Any]) -> Bracketed:
    """`{name: value}`, with each name as `spell` gives it."""
    return Bracketed(
        "{", [(f"{spell(name)}: ", value, "") for name, value in document.items()], "}"
    )


class Notation(Struct, frozen=True):
    """A language's literals."""

    scalar: Callable[[Any], str]
    document: Callable[[dict[str, Any]], Bracketed]
    array: Callable[[list[Any]], Bracketed] = elements
    step: str = "  "

    def line(self, value: Any) -> str:
        if not (group := self._group(value)):
            return self.scalar(value)
        items = [before + self.line(item) + after for before, item, after in group.items]
        inside = (group.separator and f"{group.separator} ").join(items)
        padding = group.padding * bool(items)
        return group.opening + padding + inside + padding + group.closing

    def text(self, value: Any, indent: str = "", taken: int = 0) -> str:
        """For a value that starts `taken` columns into a line with this `indent`."""
        line, group = self.line(value), self._group(value)
        if taken + len(line) < _WIDTH or not group or not group.items:
            return line
        if type(value) is dict and len(value) == 1 and next(iter(value)).startswith("$"):
            [(before, only, after)] = group.items  # An operator shares its operand's lines.
            before, after = (
                group.opening + group.padding + before,
                after + group.padding + group.closing,
            )
            return before + self.text(only, indent, taken + len(before) + 1) + after
        return self.stacked(group, indent)

    def stacked(self, group: Bracketed, indent: str = "") -> str:
        """An item to a line."""
        inner = indent + self.step
        lines = [
            inner + before + self.text(item, inner, len(inner + before)) + after
            for before, item, after in group.items
        ]
        end = f"\n{indent}{group.closing}" if group.closing else ""
        return f"{group.opening}\n" + f"{group.separator}\n".join(lines) + end

    def stages(self, pipeline: list[Any]) -> str:
        return self.stacked(self.array(pipeline)) if pipeline else self.line(pipeline)

    def _group(self, value: Any) -> Bracketed | None:
        if type(value) is list:
            return self.array(value)
        return self.document(value) if type(value) is dict else None
