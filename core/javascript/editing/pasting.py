"""Pasted text that only holds JavaScript: a quoted function, or the transcript of a shell."""

from __future__ import annotations

import re
import textwrap
from contextlib import suppress
from typing import NamedTuple

from mapfold.core.errors import Error
from mapfold.core.javascript.editing.formatting import formatted
from mapfold.core.javascript.editing.php_ruby_strings import php_strings, ruby_strings
from mapfold.core.javascript.editing.python_strings import python_strings
from mapfold.core.javascript.editing.quoted_code import HostValue, QuotedCode
from mapfold.core.javascript.input_text import inputs

_MOST_CHARACTERS = 200_000
_FUNCTION = re.compile(r"(?:\s|//.*+|/\*(?s:.*?)\*/)*+(function\b[\w$\s]*+\(|\([\w$,\s]*+\)\s*=>)")
_RUBY = re.compile(r"#\{|::")


class Converted(NamedTuple):
    """The code in a pasted text, and a sentence that says what was done."""

    code: str
    message: str


def converted(pasted: str, *, starts_line: bool = True) -> Converted | None:
    """None for text that is to be pasted as it is. Statements need a line of their own."""
    if len(pasted) > _MOST_CHARACTERS:
        return None
    typed = [text for _, text in inputs(pasted)]
    if starts_line and typed != [pasted] and not pasted.lstrip().startswith((">=", ">>")):
        code = "\n".join(typed).rstrip() + "\n" * pasted.endswith("\n")
        return Converted(code, "Pasted without the shell’s prompts and output.")
    readers = [python_strings, php_strings, ruby_strings]
    for read in readers[::-1] if _RUBY.search(pasted) else readers:
        strings = read(pasted)
        if strings and all(_FUNCTION.match(each.text) for each in strings):
            return _as_functions(strings, pasted, is_statement=starts_line or len(strings) > 1)
    return None


def _as_functions(strings: list[QuotedCode], pasted: str, *, is_statement: bool) -> Converted:
    functions = []
    for string in strings:
        code = _dedented(string.text).removesuffix(";")
        if "\n" not in code and "\n" in pasted.strip():  # Its lines were the host's.
            with suppress(Error):
                code = formatted(code)
        if string.name and is_statement:
            code = f"var {string.name} = {code};"
        if string.scope:
            code = f"/* scope: {string.scope.replace('*/', '* /')} */\n{code}"
        functions.append(code)
    message = "Pasted without the quotes."
    values = {
        str(piece): 0 for each in strings for piece in each.pieces if type(piece) is HostValue
    }
    if values:
        message += f" Replace {', '.join(values)}, which the other program filled in."
    return Converted("\n\n".join(functions) + "\n" * (is_statement and pasted[-1] == "\n"), message)


def _dedented(code: str) -> str:
    """The first line often starts at the quote, with none of the others' indent."""
    first, _, others = code.strip().partition("\n")
    has_template = "`" in others  # Whose white space is data.
    return f"{first}\n{others if has_template else textwrap.dedent(others)}".rstrip()
