"""Taking the passwords out of a script that is kept without its author's asking."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tree_sitter import Node

from mapfold.core.credentials import has_credentials
from mapfold.core.javascript.nodes import function_around, members
from mapfold.core.javascript.rewrite import Edit, rewrite
from mapfold.core.javascript.scopes import declared_names
from mapfold.core.javascript.script.assignments import Assignments
from mapfold.core.javascript.script.outline import Outline, outline_of
from mapfold.core.javascript.syntax import (
    FUNCTIONS,
    NAMES,
    descendants,
    last_line_of,
    line_of,
    parts,
    text_of,
)

_NAMES = r"auth|(?:add|create|update)User|changeUserPassword|copyDatabase|connect|Mongo"
_LOGIN = re.compile(rf"""\b(?:{_NAMES})(?:["']\])?\s*\(""")
_MENTION = re.compile(rf"\b(?:{_NAMES}|load)\b|\bmongo")
_HELPER = re.compile(r"(?i)(?:log|sign)_?[io]n|auth(?!or)|connect(?!ed)")
_COMMAND_LINE = re.compile(r"\bmongo.{0,500}?(?:\s--?p|://)")
_USER_COMMANDS = {"createUser", "updateUser"}
_LITERALS = ("string", "template_string", "number")


def has_login(text: str) -> bool:
    """Whether the script logs in, so that the value of any parameter may be a password."""
    return bool(_MENTION.search(text) and _logins(outline_of(text)))


def without_passwords(text: str) -> str:
    """The text with `"…"` for each literal that a login is given, directly or through variables.

    A comment's line that holds a login, such as the command that runs the script, goes too.
    """
    if not _MENTION.search(text):
        return text
    outline = outline_of(text)
    edits = {
        Edit(each.start_byte, each.end_byte, '"…"')
        for login in _logins(outline)
        for each in _literals_in(login, outline.assignments)
    }
    for comment in (node for node in descendants(outline.root) if node.type == "comment"):
        if (safe := _safe_comment(text_of(comment))) != text_of(comment):
            edits.add(Edit(comment.start_byte, comment.end_byte, safe))
    return rewrite(text, edits).code


def _logins(outline: Outline) -> list[Node]:
    """The arguments of each login, and of each function that passes its own on to one."""
    nodes, assignments = list(descendants(outline.root)), outline.assignments
    calls = [node for node in nodes if node.child_by_field_name("arguments")]
    found = [node for node in nodes if node.type == "object" and _USER_COMMANDS & {*members(node)}]
    for broken in (node for node in nodes if node.is_error):  # A call that is half typed.
        lines = enumerate(text_of(broken).split("\n"), line_of(broken))
        numbers = {number for number, line in lines if _LOGIN.search(line)}
        found += [each for each in parts(broken) if last_line_of(each) in numbers]
    for call in calls:
        name = _LOGIN.search(f"{text_of(parts(call)[0])}(")
        if name and name.end() == len(name.string):
            strings = map(text_of, _literals_in(parts(call)[-1], assignments))
            if has_credentials(text_of(call)) or any("@" in each for each in strings):
                found.append(parts(call)[-1])
    for login in found:
        if (function := function_around(login)) and _uses_parameters(login, function):
            callers = (call for call in calls if assignments.resolve(parts(call)[0]) == function)
            found += [parts(call)[-1] for call in callers if parts(call)[-1] not in found]
    if any(text_of(parts(call)[0]) == "load" for call in calls):
        found += _for_loaded_files(assignments, calls)
    return found


def _for_loaded_files(assignments: Assignments, calls: list[Node]) -> Iterator[Node]:
    """What a loaded file may log in with. Its code is not at hand, so names must tell."""
    named = [(each.name, each.value) for each in assignments.all if not function_around(each.node)]
    for name, value in named:
        if value.type == "object":
            named += [(key or "", member) for key, member in members(value).items()]
        elif value.type == "array":
            named += [(name, element) for element in parts(value)]
        elif value.type not in FUNCTIONS and _is_secret(name, value):
            yield value
    for call in calls:
        callee = parts(call)[0]
        if (
            callee.type in NAMES
            and not assignments.find(callee)
            and _HELPER.search(text_of(callee))
        ):
            yield parts(call)[-1]


def _is_secret(name: str, value: Node) -> bool:
    """Only a number or a URI is judged by its value: a run may set any other to a password."""
    tells = value.type == "number" or (value.type in _LITERALS and "@" in text_of(value))
    return has_credentials(f"{name} = {text_of(value) if tells else repr('text')}")


def _uses_parameters(code: Node, function: Node) -> bool:
    names = declared_names(function, ["parameter"])
    return any(text_of(node) in names for node in descendants(code) if node.type in NAMES)


def _literals_in(code: Node, assignments: Assignments) -> list[Node]:
    given = [code]
    for node in given:
        values = (assignments.resolve(each) for each in descendants(node))
        given += {each: None for each in values if each not in given}
    return [each for each in given if each.type in _LITERALS]


def _safe_comment(comment: str) -> str:
    ending = "*/" if comment.startswith("/*") else ""
    lines = comment[2:].removesuffix(ending).split("\n")
    return comment[:2] + "\n".join(" … " if _logs_in(line) else line for line in lines) + ending


def _logs_in(line: str) -> bool:
    return bool(_LOGIN.search(line) or _COMMAND_LINE.search(line)) and has_credentials(line)
