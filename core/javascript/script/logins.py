"""Taking the passwords out of a script that is kept without its author's asking."""

from __future__ import annotations

import re

from tree_sitter import Node

from mapfold.core.credentials import has_credentials
from mapfold.core.javascript.names import NAMES, bound_names, parameters
from mapfold.core.javascript.rewrite import Edit, rewrite
from mapfold.core.javascript.script.bindings import Bindings, function_around, members
from mapfold.core.javascript.script.outline import outline_of
from mapfold.core.javascript.syntax import descendants, last_line_of, line_of, parts, text_of

_NAMES = r"auth|(?:add|create|update)User|changeUserPassword|copyDatabase|connect|Mongo"
_LOGIN = re.compile(rf"""\b(?:{_NAMES})(?:["']\])?\s*\(""")
_MENTION = re.compile(rf"\b(?:{_NAMES})\b|\bmongo")
_COMMAND_LINE = re.compile(r"\bmongo.{0,500}?(?:\s--?p|://)")
_USER_COMMANDS = {"createUser", "updateUser"}


def without_passwords(text: str) -> str:
    """The text with `"…"` for each string that a login is given, directly or through variables.

    A comment's line that holds a login, such as the command that runs the script, goes too.
    """
    if not _MENTION.search(text):
        return text
    outline = outline_of(text)
    nodes = list(descendants(outline.root))
    edits = {
        Edit(each.start_byte, each.end_byte, '"…"')
        for login in _logins(nodes, outline.bindings)
        for each in _strings_in(login, outline.bindings)
    }
    for comment in (node for node in nodes if node.type == "comment"):
        if (safe := _safe_comment(text_of(comment))) != text_of(comment):
            edits.add(Edit(comment.start_byte, comment.end_byte, safe))
    return rewrite(text, edits).code


def _logins(nodes: list[Node], bindings: Bindings) -> list[Node]:
    """The arguments of each login, and of each function that passes its own on to one."""
    calls = [node for node in nodes if node.child_by_field_name("arguments")]
    found = [node for node in nodes if node.type == "object" and _USER_COMMANDS & {*members(node)}]
    for broken in (node for node in nodes if node.is_error):  # A call that is half typed.
        lines = enumerate(text_of(broken).split("\n"), line_of(broken))
        numbers = {number for number, line in lines if _LOGIN.search(line)}
        found += [each for each in parts(broken) if last_line_of(each) in numbers]
    for call in calls:
        name = _LOGIN.search(f"{text_of(parts(call)[0])}(")
        if name and name.end() == len(name.string):
            strings = map(text_of, _strings_in(parts(call)[-1], bindings))
            if has_credentials(text_of(call)) or any("@" in each for each in strings):
                found.append(parts(call)[-1])
    for login in found:
        if (function := function_around(login)) and _uses_parameters(login, function):
            callers = (call for call in calls if bindings.resolve(parts(call)[0]) == function)
            found += [parts(call)[-1] for call in callers if parts(call)[-1] not in found]
    return found


def _uses_parameters(code: Node, function: Node) -> bool:
    names = {name for each in parameters(function) for name in bound_names(each)}
    return any(text_of(node) in names for node in descendants(code) if node.type in NAMES)


def _strings_in(code: Node, bindings: Bindings) -> list[Node]:
    given = [code]
    for node in given:
        values = (bindings.resolve(each) for each in descendants(node))
        given += {each: None for each in values if each not in given}
    return [each for each in given if each.type in ("string", "template_string")]


def _safe_comment(comment: str) -> str:
    ending = "*/" if comment.startswith("/*") else ""
    lines = comment[2:].removesuffix(ending).split("\n")
    return comment[:2] + "\n".join(" … " if _logs_in(line) else line for line in lines) + ending


def _logs_in(line: str) -> bool:
    return bool(_LOGIN.search(line) or _COMMAND_LINE.search(line)) and has_credentials(line)
