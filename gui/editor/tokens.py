"""JavaScript cut into tokens a line at a time, for colours and for matching brackets."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from msgspec import Struct
from pygments.lexers.javascript import JavascriptLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String
from PySide6.QtGui import QTextBlock, QTextCursor, QTextDocument

PAIRS = {"(": ")", "[": "]", "{": "}"}

# A line's state is what it leaves open. Qt starts every line at -1.
_PLAIN, _IN_COMMENT, _IN_TEMPLATE = -1, 1, 2
_OPENERS = {_IN_COMMENT: "/*", _IN_TEMPLATE: "`"}
_STATES = {Comment.Multiline: _IN_COMMENT, String.Backtick: _IN_TEMPLATE}
_KINDS = {
    Comment: "comment",
    String: "string",
    Number: "number",
    Keyword.Constant: "number",
    Keyword: "keyword",
    Operator.Word: "keyword",
    Name.Builtin: "builtin",
}
_SHELL_NAMES = frozenset(
    {"emit", "print", "printjson", "console", "ISODate", "ObjectId", "NumberInt", "NumberLong"}
)
_PARTNERS = PAIRS | {closer: opener for opener, closer in PAIRS.items()}
# Beyond these, text stays plain, so that a huge paste cannot stall the window.
_LONGEST_LINE = 2000
LAST_LINE = 50_000
_FURTHEST_PARTNER = 200  # In lines.
_LEXER = JavascriptLexer()


class Token(Struct, frozen=True):
    """A piece of a line, measured in UTF-16 units as Qt does. `kind` is a colour or "bracket"."""

    start: int
    length: int
    kind: str
    text: str


def units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def tokens_of(block: QTextBlock) -> tuple[tuple[Token, ...], int]:
    """A line's tokens, and the state in which the next line starts."""
    if block.length() > _LONGEST_LINE or block.blockNumber() >= LAST_LINE:
        return (), _PLAIN
    return _lexed(block.text(), block.previous().userState())


def state_after(line: str, state: int) -> int:
    """What `tokens_of` gives as the state. Few lines can change it, and only those are read."""
    if len(line) >= _LONGEST_LINE:
        return _PLAIN
    return _lexed(line, state)[1] if "`" in line or "/*" in line or "*/" in line else state


def is_in_prose(cursor: QTextCursor) -> bool:
    """Whether what is typed at the cursor would be within a string or a comment."""
    block, column = cursor.block(), cursor.positionInBlock()
    if block.length() > _LONGEST_LINE:
        return False
    line = block.text().encode("utf-16-le", "surrogatepass")[: 2 * column]
    before = line.decode("utf-16-le", "replace")
    # A letter is tried at the cursor. Pygments sees a string only if its closing quote follows.
    tokens, _ = _lexed(f"{before}x'\"", block.previous().userState())
    return any(
        token.kind in ("string", "comment") and token.start <= column < token.start + token.length
        for token in tokens
    )


def bracket_pair(document: QTextDocument, cursor: int) -> tuple[int, ...]:
    """The positions of a bracket that touches the cursor and of its partner, if there are both."""
    block = document.findBlock(cursor)
    nearby = dict(_brackets(block))
    origin = cursor - 1 if cursor - 1 in nearby else cursor
    if origin not in nearby:
        return ()
    bracket, depth = nearby[origin], 0
    step = 1 if bracket in PAIRS else -1
    for _ in range(_FURTHEST_PARTNER):
        for position, other in list(_brackets(block))[::step]:
            if (position - origin) * step >= 0:
                depth += (other == bracket) - (other == _PARTNERS[bracket])
                if not depth:
                    return origin, position
        block = block.next() if step > 0 else block.previous()
        if not block.isValid():
            break
    return ()


def _brackets(block: QTextBlock) -> Iterator[tuple[int, str]]:
    for token in tokens_of(block)[0]:
        if token.kind == "bracket":
            yield block.position() + token.start, token.text


@functools.lru_cache(maxsize=4096)
def _lexed(line: str, state: int) -> tuple[tuple[Token, ...], int]:
    # Pygments cannot resume, so reopen what the last line left open, and close any comment.
    opener = _OPENERS.get(state, "")
    tokens, position, state = [], 0, _PLAIN
    for index, category, text in _LEXER.get_tokens_unprocessed(f"{opener}{line}\n*/"):
        start, end = index - len(opener), index - len(opener) + len(text)
        text = line[max(start, 0) : max(end, 0)]
        lineage = category.split()
        kind = next((kind for parent, kind in _KINDS.items() if parent in lineage), "")
        if Name in lineage and text in _SHELL_NAMES:
            kind = "builtin"
        elif Punctuation in lineage and text in _PARTNERS:
            kind = "bracket"
        if kind and text:
            tokens.append(Token(position, units(text), kind, text))
        position += units(text)
        if end > len(line):
            state = _STATES.get(category, _PLAIN)
            break
    return tuple(tokens), state
