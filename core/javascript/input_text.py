"""Text as people type or paste it: prompts, unfinished lines, and `use` and `show`."""

from __future__ import annotations

import json
import re
from collections.abc import Callable

from mapfold.core.javascript.rewrite import Splice, spliced
from mapfold.core.javascript.syntax import parse
from mapfold.core.javascript.tokens import COMMENT, REGEX, STRING, TEMPLATE

_LITERAL = re.compile(
    rf"""{COMMENT} | {STRING} | {TEMPLATE} | ["'].*+ | (?P<open>/\*|`)(?s:.*)
    | (?:(?<=[(,=:\[!&|?{{;])|(?<=return))[ \t]*+{REGEX}""",
    re.VERBOSE,
)
_DIRECTIVE = re.compile(
    r"(?:^|(?<=;))[ \t]*+(?:(use|show)[ \t]++([^\s;=(/]++)|exit)[ \t]*+(?=;|$)", re.MULTILINE
)
_PROMPT = re.compile(
    r"[ \t]*(?:>|(?:[\w-]+:[A-Z]+|mongos|MongoDB Enterprise )>|\w+>(?= (?:db|use|show)\b)) ?"
)
_CONTINUATION = re.compile(r"[ \t]*\.\.\.+ ?")


def skeleton(text: str) -> str:
    """`text` with comments blanked and the inside of other literals masked, each in its place."""
    return _LITERAL.sub(_masked, text)


def _masked(literal: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " " if literal[0].startswith(("//", "/*")) else '"', literal[0])


def open_brackets(code: str) -> int:
    bare = skeleton(code)
    return sum(map(bare.count, "{[(")) - sum(map(bare.count, "}])"))


def is_complete(text: str) -> bool:
    """False only if another line could mend the text. A plain mistake is complete."""
    pieces = inputs(text)
    return not pieces or _is_finished(pieces[-1][1])


def _is_finished(text: str) -> bool:
    code = as_javascript(text)
    if not parse(code).has_error:
        return True
    if any(literal.lastgroup for literal in _LITERAL.finditer(code)) or open_brackets(code) > 0:
        return False
    return all(parse(f"{code}\n{ending}").has_error for ending in ("x", "{}", "x : x"))


def inputs(text: str) -> list[tuple[int, str]]:
    """What was typed, each with its first line. A transcript loses its prompts and its output."""
    lines = text.split("\n")
    first = next((line for line in lines if line.strip() and not line.startswith("//")), "")
    prompt = _PROMPT.match(first)
    if not prompt:
        return [(1, text)]
    typed: list[tuple[int, list[str]]] = []
    is_open = False
    for number, line in enumerate(lines, 1):
        if found := _PROMPT.match(line):
            typed.append((number, [line[found.end() :]]))
            is_open = True
        elif line.startswith(prompt[0]):
            typed.append((number, [line.removeprefix(prompt[0])]))
            is_open = True
        elif is_open and (found := _CONTINUATION.match(line)):
            typed[-1][1].append(line[found.end() :])
        elif is_open := is_open and not _is_finished("\n".join(typed[-1][1])):
            typed[-1][1].append(line)
    return [(number, "\n".join(parts)) for number, parts in typed]


def as_javascript(text: str) -> str:
    """`use`, `show` and `exit` as calls, with every line where it was."""

    def call(found: re.Match[str]) -> str:
        if found[1]:
            return f'shellHelper("{found[1]}", {json.dumps(_argument(text, found))});'
        # Indented, `exit` is more likely a variable.
        return "quit();" if found[0].startswith("exit") else text[slice(*found.span())]

    return _with_directives(text, call)


def uses_in(text: str) -> list[tuple[int, str]]:
    """The line and the database of each `use`."""
    uses = (found for found in _DIRECTIVE.finditer(skeleton(text)) if found[1] == "use")
    return [(text.count("\n", 0, found.start()) + 1, _argument(text, found)) for found in uses]


def without_directives(text: str) -> str:
    """`text` with `use`, `show` and `exit` blanked, so that every other byte keeps its place."""
    return _with_directives(
        text, lambda found: ";".ljust(len(text[slice(*found.span())].encode(errors="replace")))
    )


def _with_directives(text: str, replacement: Callable[[re.Match[str]], str]) -> str:
    text = f"//{text[2:]}" if text.startswith("#!") else text
    directives = _DIRECTIVE.finditer(skeleton(text))
    return spliced(text, [Splice(*found.span(), replacement(found)) for found in directives])


def _argument(text: str, directive: re.Match[str]) -> str:
    return text[slice(*directive.span(2))].strip("\"'")
