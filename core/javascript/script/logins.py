"""Taking the passwords out of a script that is kept without its author's asking."""

from __future__ import annotations

import re

from mapfold.core.credentials import has_credentials
from mapfold.core.javascript.rewrite import Edit, rewrite
from mapfold.core.javascript.script.outline import outline_of
from mapfold.core.javascript.syntax import descendants, parts, text_of

_LOGIN = re.compile(r"\b(?:auth|(?:add|create|update)User|changeUserPassword|connect|Mongo)\s*\(")


def without_passwords(text: str) -> str:
    """The text with `"…"` for each string that a login is given, directly or through variables."""
    if not _LOGIN.search(text):
        return text
    outline = outline_of(text)
    edits = set()
    for call in descendants(outline.root):
        arguments = call.child_by_field_name("arguments")
        if not arguments or not _LOGIN.fullmatch(text_of(parts(call)[0]).split(".")[-1] + "("):
            continue
        given = [arguments]
        for node in given:
            values = (outline.bindings.resolve(each) for each in descendants(node))
            given += {each: None for each in values if each not in given}
        strings = [each for each in given if each.type in ("string", "template_string")]
        if has_credentials(text_of(call)) or any("@" in text_of(each) for each in strings):
            edits |= {Edit(each.start_byte, each.end_byte, '"…"') for each in strings}
    return rewrite(text, edits).code
