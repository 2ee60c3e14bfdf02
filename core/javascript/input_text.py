"""Text as people type or paste it: prompts, unfinished lines, and `use` and `show`."""

from __future__ import annotations

import json
import re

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


def is_complete(text: str) -> bool:
    """False only if another line could mend the text. A plain mistake is complete."""
    pieces = inputs(text)
    return not pieces or _is_finished(pieces[-1][1])


def _is_finished(text: str) -> bool:
    code = as_javascript(text)
    if not parse(code).has_error:
        return True
    if any(literal.lastgroup for literal in _LITERAL.finditer(code)):
        return False
    bare = skeleton(code)
    if sum(map(bare.count, "([{")) > sum(map(bare.count, ")]}")):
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
    text = f"//{text[2:]}" if text.startswith("#!") else text
    pieces, done = [], 0
    for found in _DIRECTIVE.finditer(skeleton(text)):
        if found[1]:
            word = text[found.start(2) : found.end(2)].strip("\"'")
            call = f'shellHelper("{found[1]}", {json.dumps(word)});'
        elif found[0].startswith("exit"):  # Indented, it is more likely a variable.
            call = "quit();"
        else:
            continue
        pieces += [text[done : found.start()], call]
        done = found.end()
    return "".join([*pieces, text[done:]])


def uses_in(text: str) -> list[tuple[int, str]]:
    """The line and the database of each `use`."""
    return [
        (text.count("\n", 0, found.start()) + 1, text[found.start(2) : found.end(2)].strip("\"'"))
        for found in _DIRECTIVE.finditer(skeleton(text))
        if found[1] == "use"
    ]


def without_directives(text: str) -> str:
    """`text` with `use`, `show` and `exit` blanked, so that every other byte keeps its place."""
    text = f"//{text[2:]}" if text.startswith("#!") else text
    pieces, done = [], 0
    for found in _DIRECTIVE.finditer(skeleton(text)):
        size = len(text[found.start() : found.end()].encode(errors="replace"))
        pieces += [text[done : found.start()], ";".ljust(size)]
        done = found.end()
    return "".join([*pieces, text[done:]])
