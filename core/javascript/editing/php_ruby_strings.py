"""The strings in a few statements of PHP or Ruby, whose quoting differs only in details."""

from __future__ import annotations

import sys
from collections.abc import Iterator

import regex
from msgspec import Struct

from mapfold.core.javascript.editing.quoted_code import HostValue, Piece, QuotedCode

# These patterns match nested brackets by recursion, which `re` lacks.
_PARTS = r"""(?(DEFINE)
    (?<quoted> "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+' )
    (?<nested> [(\[{] (?:(?&quoted) | (?&nested) | [^][(){}"'])*+ [])}] )
    (?<braces> \{ (?:[^{}\\]|\\.|(?&braces))*+ \} )
    (?<parens> \( (?:[^()\\]|\\.|(?&parens))*+ \) )
    (?<squares> \[ (?:[^][\\]|\\.|(?&squares))*+ \] )
    (?<gap> (?:\s | (?://|\#(?!\{))[^\n]*+ | /\*.*?\*/)*+ )
)"""
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "f": "\f", "v": "\v", "e": "\x1b", "\\": "\\"}
_CODE_POINT = r"(?<hex>x\p{AHex}{1,2} | u\{\p{AHex}{1,6}\} %s) | (?<octal>[0-7]{1,3})"
_MOST_SECONDS = 0.2


class _Language(Struct, frozen=True):
    """Patterns. A `string` is `raw` or `cooked`, and may name the `quote` that it escapes."""

    string: str
    value: str
    joiner: str
    wrapper: str
    special: str  # An escape or an interpolation in a cooked string.
    keeps_unknown_escapes: bool


_PHP = _Language(
    string=r"""(?<quote>")(?<cooked>(?:\{\$[^{}\n]*\}|[^"\\]|\\.)*+)"
        | (?<quote>')(?<raw>(?:[^'\\]|\\.)*+)'
        | <<<[ ]*"?(?<end>\w+)"?\n(?<cooked>.*?)\n[ \t]*(?P=end)\b
        | <<<[ ]*'(?<end>\w+)'\n(?<raw>.*?)\n[ \t]*(?P=end)\b""",
    value=r"(?:[\w$\\]|->|::|(?&nested))++",
    joiner=r"\.",
    wrapper=r"new\s+[\w\\]*(?:MongoCode|Javascript|Code)",
    special=rf"""\\(?:{_CODE_POINT % ""} | (?<escaped>.))
        | \{{(?<value>\$[^{{}}\n]*)\}} | \$\{{(?<value>\w+)\}}
        | (?<value>\$[^\W\d]\w*(?:->\w+|\[\$?\w+\])?)""",
    keeps_unknown_escapes=True,
)
_RUBY = _Language(
    string=r"""(?<quote>")(?<cooked>(?:\#(?&braces)|[^"\\]|\\.)*+)"
        | (?<quote>')(?<raw>(?:[^'\\]|\\.)*+)'
        | %(?<style>[qQ]?)(?<delimited>(?&braces)|(?&parens)|(?&squares)
            | (?<mark>[|!/^~])(?:\\.|(?!(?P=mark)).)*+(?P=mark))
        | <<[-~]?"?(?<end>\w+)"?(?<rest>[^\n]*)\n(?<cooked>.*?)\n[ \t]*(?P=end)\b
        | <<[-~]?'(?<end>\w+)'(?<rest>[^\n]*)\n(?<raw>.*?)\n[ \t]*(?P=end)\b""",
    value=r"(?:[\w@$.]|::|(?&nested))++",
    joiner=r"\+ | <<(?=\s) | \\",
    wrapper=r"[\w:]*Code(?:WithScope)?\.new",
    special=rf"""\\(?:{_CODE_POINT % "| u[0-9a-fA-F]{4}"} | (?<escaped>.))
        | \#(?=\{{)(?<braced>(?&braces)) | \#(?<value>@@?\w+)""",
    keeps_unknown_escapes=False,
)


def php_strings(text: str) -> list[QuotedCode]:
    return _Reader(text, _PHP).statements()


def ruby_strings(text: str) -> list[QuotedCode]:
    return _Reader(text, _RUBY).statements()


def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(f"(?:{pattern}){_PARTS}", regex.VERBOSE | regex.DOTALL)


class _Reader:
    def __init__(self, text: str, language: _Language) -> None:
        self._text, self._language = text, language
        self._at = 0

    def statements(self) -> list[QuotedCode]:
        """Empty unless all the text is understood, so that none of it is dropped."""
        found = []
        try:
            while not self._take(r"\Z"):
                found.append(self._statement())
        except (ValueError, TimeoutError):
            return []
        return found

    def _statement(self) -> QuotedCode:
        target = self._take(r"""(?:\$this->|[$@:'"])?(?<name>[^\W\d]\w*)['"]?\s*(?:=>?|:(?!:))""")
        is_wrapped = self._take(rf"{self._language.wrapper}\s*\(")
        pieces = self._term()
        while self._take(self._language.joiner):
            pieces += self._term()
        scope = is_wrapped and self._take(r""",(?<scope>(?:(?&quoted)|(?&nested)|[^()"'])*+)""")
        if is_wrapped and not self._take(r"\)"):
            raise ValueError
        self._take(r"(?:\.(?:freeze|strip))?[;,]?")
        name = target["name"] if target else ""
        return QuotedCode(pieces, name, scope["scope"].strip() if scope else "")

    def _term(self) -> list[Piece]:
        if string := self._take(self._language.string):
            parts = string.groupdict()
            if rest := parts.get("rest"):  # Ruby's statement goes on after a heredoc's opener.
                self._text = self._text[: self._at] + rest + self._text[self._at :]
            return list(self._contents(parts))
        if value := self._take(f"(?<value>{self._language.value})"):
            return [HostValue(value["value"])]
        raise ValueError

    def _contents(self, parts: dict[str, str | None]) -> Iterator[Piece]:
        raw, cooked, quotes = parts["raw"], parts["cooked"], parts["quote"] or ""
        if delimited := parts.get("delimited"):
            body, quotes = delimited[1:-1], delimited[0] + delimited[-1]
            raw, cooked = (body, None) if parts["style"] == "q" else (None, body)
        if cooked is not None:
            yield from self._cooked(cooked, quotes)
        elif raw:
            yield regex.sub(rf"\\([\\{regex.escape(quotes)}])", r"\1", raw) if quotes else raw

    def _cooked(self, body: str, quotes: str) -> Iterator[Piece]:
        done = 0
        for found in _compiled(self._language.special).finditer(body, timeout=_MOST_SECONDS):
            yield body[done : found.start()]
            done = found.end()
            if found["hex"] or found["octal"]:
                code = int(found["hex"].strip("xu{}"), 16) if found["hex"] else int(found[0][1:], 8)
                yield chr(min(code, sys.maxunicode))
            elif found["escaped"]:
                yield self._unescaped(found["escaped"], quotes)
            else:
                yield HostValue(found["value"] or found["braced"][1:-1])
        yield body[done:]

    def _unescaped(self, letter: str, quotes: str) -> str:
        if self._language.keeps_unknown_escapes:
            return _ESCAPES.get(letter, letter if letter in f"${quotes}" else f"\\{letter}")
        return (_ESCAPES | {"s": " ", "a": "\a", "b": "\b", "\n": ""}).get(letter, letter)

    def _take(self, pattern: str) -> regex.Match[str] | None:
        search = _compiled(f"(?&gap)(?:{pattern})")
        if found := search.match(self._text, self._at, timeout=_MOST_SECONDS):
            self._at = found.end()
        return found
