"""A pipeline's stages as a script spells them, with those that are commented out."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby

from msgspec import Struct
from tree_sitter import Node

from mapfold.core.javascript.input_text import open_brackets, skeleton
from mapfold.core.javascript.nodes import members
from mapfold.core.javascript.script.outline import Outline
from mapfold.core.javascript.script.query_calls import verb_of
from mapfold.core.javascript.syntax import (
    child,
    code_end,
    code_of,
    last_line_of,
    line_of,
    parse,
    parts,
    text_of,
)
from mapfold.core.values.types import Document


class WrittenStage(Struct, frozen=True):
    """The bytes from `start` to `end`: a stage's `node`, or the comments that it is now.

    `name` is its operator, such as `$match`, or else the beginning of its code.
    """

    name: str
    start: int
    end: int
    first_line: int
    last_line: int
    node: Node | None
    code: str

    @property
    def is_on(self) -> bool:
        return self.node is not None


class ListedStage(Struct, frozen=True):
    """`index` is how many stages run before it, and `place` is its place among the written ones."""

    name: str
    index: int
    written: WrittenStage | None = None
    place: int | None = None

    @property
    def is_on(self) -> bool:
        return not self.written or self.written.is_on


def stage_list(outline: Outline) -> Node | None:
    """The array that holds the stages, or the arguments if `aggregate` gets them one by one."""
    call = outline.query_call
    if not call or verb_of(call) != "aggregate":
        return None
    arguments = child(call.node, "arguments")
    first = call.fields.get("pipeline") if call.is_command else next(iter(parts(arguments)), None)
    given = first and outline.assignments.resolve(first)
    if given and given.type == "array":
        return given
    return arguments if not call.is_command and (not given or given.type == "object") else None


def written_stages(outline: Outline) -> list[WrittenStage]:
    if not (holder := stage_list(outline)):
        return []
    found: list[WrittenStage] = []
    for is_comment, run in groupby(holder.children, lambda node: node.type == "comment"):
        nodes = [node for node in run if node.is_named]
        found += _commented(nodes, outline) if is_comment else [_of(n, outline) for n in nodes]
    return found


def stages_in_run(outline: Outline, pipeline: list[Document]) -> list[WrittenStage]:
    """The text of each evaluated stage; or nothing, if the script builds its pipeline otherwise.

    One spread, as in `...common`, is the text of all the stages that the others leave over.
    """
    written = [each for each in written_stages(outline) if each.is_on]
    spreads = [at for at, each in enumerate(written) if each.name.startswith("...")]
    if len(spreads) == 1:
        at = spreads[0]
        written[at : at + 1] = [written[at]] * (len(pipeline) - len(written) + 1)
    is_same = len(written) == len(pipeline) and all(
        each.name in stage or not each.name.startswith("$")
        for each, stage in zip(written, pipeline, strict=True)
    )
    return written if is_same and len(spreads) < 2 else []


def listed_stages(outline: Outline, pipeline: list[Document] | None) -> list[ListedStage]:
    """Those that are off, among those of the evaluated `pipeline` if that is known."""
    names = [next(iter(stage), "{}") for stage in pipeline or ()]
    in_run = stages_in_run(outline, pipeline) if pipeline else []
    if pipeline and not in_run:
        return [ListedStage(name, index) for index, name in enumerate(names)]
    found: list[ListedStage] = []
    for place, written in enumerate(written_stages(outline)):
        index = sum(each.is_on for each in found)
        own = names[index : index + in_run.count(written)] if in_run and written.is_on else None
        for offset, name in enumerate([written.name] if own is None else own):
            found.append(ListedStage(name, index + offset, written, place))
    return found


def _of(node: Node, outline: Outline) -> WrittenStage:
    code, lines = code_of(node), (line_of(node), last_line_of(node))
    name = _name(outline.assignments.resolve(node)) or re.split(r"[(\n]", code)[0]
    return WrittenStage(name, node.start_byte, code_end(node), *lines, node, code)


def _name(node: Node) -> str | None:
    names = list(members(node)) if node.type == "object" else []
    return names[0] if names and names[0] and names[0].startswith("$") else None


def _commented(comments: list[Node], outline: Outline) -> Iterator[WrittenStage]:
    """The stages among neighbouring comments. One ends at the line that closes its brackets."""
    codes = [_uncommented(text_of(each)) for each in comments]
    start = 0
    while start < len(comments):
        end, depth = start, open_brackets(codes[start])
        while depth > 0 and end + 1 < len(comments):
            end += 1
            depth += open_brackets(codes[end])
        code = "\n".join(codes[start : end + 1])
        if name := _stage_name(code, outline):
            first, last = comments[start], comments[end]
            lines = line_of(first), last.end_point[0] + 1
            yield WrittenStage(name, first.start_byte, last.end_byte, *lines, None, code)
        start = end + 1 if name else start + 1


def _uncommented(comment: str) -> str:
    return comment[2:].removeprefix(" ") if comment.startswith("//") else comment[2:-2].strip()


def _stage_name(code: str, outline: Outline) -> str | None:
    """Prose may parse too, so what is no document must use one of the script's names."""
    root = parse(f"[{code}\n]")
    items = [] if root.has_error or len(parts(root)) != 1 else parts(parts(parts(root)[0])[0])
    if len(items) != 1 or items[0].type == "object":
        return _name(items[0]) if len(items) == 1 else None
    used = re.match(r"(?:\.\.\.)?([\w$]+)", text_of(items[0]))
    known = {each.name: each.value for each in outline.assignments.all}
    if not used or used[1] not in known or not skeleton(code).rstrip().endswith(","):
        return None
    return _name(known[used[1]]) or used[0]
