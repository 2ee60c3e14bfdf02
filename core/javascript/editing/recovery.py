"""A syntax tree for half-typed code. Left alone, one open bracket loses every function round it."""

from __future__ import annotations

import re
from collections.abc import Iterator

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from mapfold.core.javascript.editing.differences import shared_start
from mapfold.core.javascript.input_text import skeleton, without_directives
from mapfold.core.javascript.rewrite import Splice, spliced

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_MOST_LEVELS = 200  # Finding a node's ancestors takes quadratic time.
_BRACKET = re.compile(r"[][(){}]")
_HEAD = re.compile(r"\b(for|if|while|switch|catch|function(?:\s+[\w$]+)?)\s*$")


class _IncrementalParser:
    """Parses only what differs from the last text, so that a long script costs a key no more."""

    def __init__(self) -> None:
        self._parser = Parser(Language(tree_sitter_javascript.language()))
        self._source = b""
        self._tree = self._parser.parse(b"")

    def parse(self, source: bytes) -> Node:
        old, tree = self._source, self._tree.copy()
        start = shared_start(old, source)
        tail = shared_start(old[start:][::-1], source[start:][::-1])
        old_end, new_end = len(old) - tail, len(source) - tail
        points = _point(old, start), _point(old, old_end), _point(source, new_end)
        tree.edit(start, old_end, new_end, *points)
        self._source, self._tree = source, self._parser.parse(source, tree)
        return self._tree.root_node


_TYPED, _MENDED = _IncrementalParser(), _IncrementalParser()


class RecoveredTree:
    """The tree of a text whose open brackets have been closed. Every line keeps its number.

    With `near`, an offset, only an error in the statement there is reason to close them.
    """

    def __init__(self, text: str, near: int | None = None) -> None:
        self._source = text.encode(errors="replace")
        self._text = text
        self._insertions: list[Splice] = []
        self.root = _TYPED.parse(self._source)
        part = None if near is None else self.root.first_child_for_byte(self._byte(near))
        if self.root.is_error or (part or self.root).has_error:
            # In Latin-1, a character is a byte.
            code = without_directives(text).encode(errors="replace").decode("latin-1")
            self._insertions = list(_missing_closers(skeleton(code)))
            self.root = _MENDED.parse(spliced(code, self._insertions).encode("latin-1"))

    def token_at(self, offset: int) -> Node:
        """The smallest node that holds the character at `offset`, unless it lies too deep."""
        byte = self._byte(offset)
        token = self.root.descendant_for_byte_range(byte, byte + 1) or self.root
        node = self.root
        for _ in range(_MOST_LEVELS):
            if node == token:
                return token
            node = node.child_with_descendant(token) or token
        return self.root

    def offset_of(self, node: Node) -> int:
        byte = node.start_byte
        for insertion in self._insertions:
            byte -= len(insertion.text) if insertion.start < byte else 0
        return len(self._source[:byte].decode(errors="replace"))

    def _byte(self, offset: int) -> int:
        byte = len(self._text[:offset].encode(errors="replace"))
        return byte + sum(len(each.text) for each in self._insertions if each.start <= byte)


def _point(source: bytes, byte: int) -> tuple[int, int]:
    return source.count(b"\n", 0, byte), byte - source.rfind(b"\n", 0, byte) - 1


def _missing_closers(bare: str) -> Iterator[Splice]:
    """A bracket that lacks its partner is closed where the indentation steps back out."""
    missing = {
        closer: bare.count(opener) - bare.count(closer) for opener, closer in _CLOSERS.items()
    }
    opened: list[tuple[str, int, int]] = []  # Each closer, its line's indent, its opener's offset.

    def close(at: int) -> Splice:
        closer, _, start = opened.pop()
        missing[closer] -= 1
        return Splice(at, at, _ending(bare, start, at) if closer == ")" else closer)

    code_end = 0
    for line in re.finditer(r"(?am)^([ \t]*+)(\S(?:.*\S)?)", bare):
        indent, continues = len(line[1]), line[2][0] in ")]}{."
        while opened and missing[opened[-1][0]] > 0 and opened[-1][1] >= indent + continues:
            yield close(code_end)
        for found in _BRACKET.finditer(bare, *line.span()):
            if found[0] in _CLOSERS:
                opened.append((_CLOSERS[found[0]], indent, found.start()))
                continue
            while opened and opened[-1][0] != found[0] and missing[opened[-1][0]] > 0:
                yield close(found.start())
            if opened and opened[-1][0] == found[0]:
                indent = min(indent, opened.pop()[1])
        code_end = line.end()
    while opened:
        yield close(code_end)


def _ending(bare: str, start: int, end: int) -> str:
    """What closes a parenthesis. That of a statement or a function needs a body too."""
    if not (head := _HEAD.search(bare, max(0, start - 80), start)):
        return ")"
    inside = bare[start:end]
    counts = head[1] == "for" and not re.search(r"\s(in|of)\s", inside)
    return ";" * (2 - inside.count(";")) * counts + "){}"
