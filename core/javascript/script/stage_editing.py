"""The smallest changes of a pipeline's text that add, move or switch a stage.

A stage is known by its place among `written_stages`. Lines end in `\\n`.
"""

from __future__ import annotations

import re

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.input_text import skeleton
from mapfold.core.javascript.rewrite import Edit, rewrite
from mapfold.core.javascript.script.outline import Outline
from mapfold.core.javascript.script.stages import WrittenStage, stage_list, written_stages
from mapfold.core.javascript.syntax import text_of

_TAIL = re.compile(rb",?(?:[ \t]*//[^\n]*)?")  # A stage's comma, and a note on its last line.
_HEADING = re.compile(rb"(?:^[ \t]*//[^\n]*\n)*^[ \t]*\Z", re.MULTILINE)


def with_stage_added(text: str, place: int, code: str) -> str:
    """The new stage comes before the one at `place`, or last."""
    page = _Page(text)
    if not page.stages:
        start, end = page.holder.start_byte, page.holder.end_byte - 1
        indent = page.indent(start)
        at = start + len(page.source[start:end].rstrip())
        return page.edited(Edit(at, end, f"\n{indent}  {_indented(code, indent + '  ')}\n{indent}"))
    is_last = place >= len(page.stages)
    place = min(place, len(page.stages) - 1)
    has_comma = page.has_comma(page.stages[place])
    page = page.with_commas(range(place + is_last))
    start, end = page.span(place)
    indent = page.indent(start)
    is_stacked = page.starts_line(start) or (is_last and page.ends_in_comment(start, end))
    gap, code = f"\n{indent}" if is_stacked else " ", _indented(code, indent)
    if is_last:
        return page.edited(Edit(end, end, gap + code + "," * has_comma))
    return page.edited(Edit(start, start, f"{code},{gap}"))


def with_stages_swapped(text: str, place: int) -> str:
    """The stage at `place` changes places with the next. Each takes its notes along."""
    page = _Page(text)
    has_last_comma = page.has_comma(page.stages[-1])
    page = page.with_commas(range(place + 2))
    spans = page.span(place), page.span(place + 1)
    edits = [
        page.replacement(start, end, page.source[slice(*other)].decode())
        for (start, end), other in zip(spans, spans[::-1], strict=True)
    ]
    page = _Page(page.edited(*edits))
    end = page.stages[-1].end
    if not has_last_comma and page.stages[-1].is_on and page.source[end : end + 1] == b",":
        return page.edited(Edit(end, end + 1, ""))
    return page.outline.text


def with_stage_switched(text: str, place: int) -> str:
    """Comment a stage out, or take its comment marks away."""
    page = _Page(text)
    stage = page.stages[place]
    if stage.node:
        # Without its comma, a name in a comment would pass for prose.
        needs_comma = page.has_comma(stage) or stage.node.type != "object"
        return _switched_off(page.with_commas([place] * needs_comma), place)
    page = page.with_commas(range(place))
    stage = page.stages[place]
    code = stage.code
    if page.source[stage.start : stage.start + 2] == b"//":
        code = re.sub(r"(?m)^([ \t]*)// ?", r"\1", page.source[stage.start : stage.end].decode())
        code = re.sub(r"(?m)^[ \t]+$", "", code)
    if not page.has_comma(stage) and any(each.is_on for each in page.stages[place:]):
        end = len(skeleton(code).rstrip())
        code = f"{code[:end]},{code[end:]}"
    return page.edited(Edit(stage.start, stage.end, code))


def _switched_off(page: _Page, place: int) -> str:
    start, end = page.stages[place].start, page.span(place)[1]
    code = page.source[start:end].decode()
    shares_a_line = not page.starts_line(start) or not page.ends_line(end)
    if shares_a_line and not re.search(r"\*/|//", code):
        return page.edited(Edit(start, end, f"/* {code} */"))
    indent = page.indent(start)
    first, *rest = code.split("\n")
    lines = [f"// {first}"]
    for line in rest:
        margin = indent if line.startswith(indent) or not line else ""
        lines.append(f"{margin}// {line.removeprefix(margin)}" if line else f"{margin}//")
    opening = "" if page.starts_line(start) else f"\n{indent}"
    return page.edited(page.replacement(start, end, opening + "\n".join(lines)))


def _indented(code: str, indent: str) -> str:
    return code.replace("\n", f"\n{indent}")


class _Page:
    """A pipeline's text, read for editing."""

    def __init__(self, text: str) -> None:
        self.outline, self.source = Outline(text), text.encode(errors="replace")
        if self.outline.is_broken:
            raise Error(ErrorCode.BadValue, "The script has a syntax error. Mend that first.")
        if not (holder := stage_list(self.outline)):
            raise Error(ErrorCode.BadValue, "The script has no written list of stages to change.")
        self.holder, self.stages = holder, written_stages(self.outline)

    def edited(self, *edits: Edit) -> str:
        text = rewrite(self.outline.text, edits).code
        if Outline(text).is_broken:
            raise Error(ErrorCode.BadValue, "This stage can only be changed by typing.")
        return text

    def span(self, place: int) -> tuple[int, int]:
        """A stage with its comma, the comment lines just above it, and the comment beside it."""
        stage = self.stages[place]
        floor = self.stages[place - 1].end if place else self.holder.start_byte
        heading = _HEADING.search(self.source, floor, stage.start)
        start = stage.start - len(heading[0].lstrip()) if heading else stage.start
        tail = _TAIL.match(self.source, stage.end)
        following = self.stages[place + 1].start if place + 1 < len(self.stages) else None
        if not tail or not stage.is_on:
            return start, stage.end
        is_own = following is None or following >= tail.end()
        return start, tail.end() if is_own else stage.end + tail[0].startswith(b",")

    def replacement(self, start: int, end: int, code: str) -> Edit:
        """Code that ends in a comment must not swallow the rest of the line."""
        is_open = _ends_in_comment(code) and not self.ends_line(end)
        return Edit(start, end, f"{code}\n{self.indent(start)}" if is_open else code)

    def has_comma(self, stage: WrittenStage) -> bool:
        return bool(self._comma(stage)) if stage.is_on else skeleton(stage.code).rstrip()[-1] == ","

    def with_commas(self, places: range | list[int]) -> _Page:
        """Each of those stages that is on gets its comma right behind it."""
        edits = []
        for stage in (self.stages[place] for place in places):
            comma = self._comma(stage)
            if stage.is_on and comma != stage.end:
                edits += [Edit(stage.end, stage.end, ",")]
                edits += [Edit(comma, comma + 1, "")] if comma else []
        return _Page(self.edited(*edits)) if edits else self

    def indent(self, at: int) -> str:
        line = self.source[self.source.rfind(b"\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip())].decode()

    def starts_line(self, at: int) -> bool:
        return not self.source[:at].rpartition(b"\n")[2].strip()

    def ends_line(self, at: int) -> bool:
        return not self.source[at:].partition(b"\n")[0].strip()

    def ends_in_comment(self, start: int, end: int) -> bool:
        return _ends_in_comment(self.source[start:end].decode())

    def _comma(self, stage: WrittenStage) -> int | None:
        token = stage.node and stage.node.next_sibling
        while token and token.type == "comment":
            token = token.next_sibling
        return token.start_byte if token and text_of(token) == "," else None


def _ends_in_comment(code: str) -> bool:
    return not skeleton(f"{code};").endswith(";")
