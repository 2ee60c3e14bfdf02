"""Recognising passwords in what users type, to keep them out of histories and messages."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from mapfold.core.errors import Error, ErrorCode

# Every repeat below is bounded or possessive, because an input may be 16 MB long.
_WORD_START = r"(?:(?<![a-zA-Z])|(?<=[a-z])(?=[A-Z]))"
_ASSIGNED = r"""["'`]?\]?\s*+(?::|[!=]=*+|\+=)\s*+"""
_TEXT = r"""(?:"[^"]|'[^']|`[^`])"""
_STRING = r"""(?:"(?:[^"\\\n]|\\.)*+"?+|'(?:[^'\\\n]|\\.)*+'?+|`[^`]*+`?+)"""
_NO_SECRET = (  # As in a projection, an `$unset`, a count or a test for the field.
    r"""(?:-?[01]|true|false|null|undefined|""|''"""
    r"""|\{\s*+["']?\$(?:exists|type|size|sum|[gl]te?)\b[^{},]{0,30}+\})\s*+[,;)}]"""
)
_SECRET_NAME = (
    r"(?i:pass_?(?:w(?:or)?[dt]|phrase|code)|pwd|secret(?!ar)|credential"
    r"|(?:api|access|private|account|master)[_-]?key"
    r"|(?:access|auth|api|refresh|session|bearer)[_-]?token)[\w.]{0,40}+"
)
_CREDENTIALS = (  # Compiled at its first use, since every command loads this module.
    rf"""
      \b(?i:auth|addUser|createUser|updateUser|changeUserPassword|copyDatabase)
      (?:["']\]|\.call|\.apply)?\s*+[(\[{{]
    | \bdb\.\w++\s*+\(\s*+{_STRING}\s*+,\s*+{_STRING}\s*+\)   # Only a login takes two texts.
    # Arguments without their call, which lacks a bracket or was in an earlier input.
    | \A[\w\s.,]*+{_STRING}\s*+(?:[,;)]|\Z)
    | \b(?:createUser|updateUser|saslStart|saslContinue)["']?\s*+:
    | \bconnect\s*+\([^(),]*+,
    | {_SECRET_NAME}(?:
          {_ASSIGNED}(?!{_NO_SECRET})(?=(?P<value>[^,;}}]{{0,200}}+))
        | \s*+\((?!\))                                      # setPassword("…")
        | ["']\s*+,\s*+(?:["']?value["']?\s*+:\s*+)?{_TEXT}  # set("password", "…")
      )
    # These have other meanings too, so they count only with a text or a long number.
    | {_WORD_START}(?i:pass|pw|token|pin|authorization)\d?{_ASSIGNED}(?:{_TEXT}|\d{{4}})
    # A URI's USER:PASSWORD@HOST, whatever became of its scheme.
    | (?<=[\w%])(?<!mailto):(?![/{{\[])[^\s:"'`]{{1,256}}@[\w\[%]
    | ://[^\s/:@"'`]{{0,256}}+:(?!\d++["'`/,])[^@]{{1,256}}+@
    # A command line, pasted into the wrong prompt.
    | \bmongo\w{{0,10}}+(?:\.exe)?[ ][^\n]{{0,500}}?(?<!\S)-p | --password | MAPFOLD_PASSWORD
    """
)
_VARIABLE = re.compile(rf"{_STRING}|(?<![\w$.])(?!db\b)([A-Za-z_$][\w$]*+)(?!\s*+[(:])")
_ASSIGNMENT = re.compile(
    r"(?<![\w$.])([\w$]++)(?:\.[\w$]++|\[[^]]{0,99}+\]){0,9}+\s*+\+?=(?![=>])(?=([^;]{0,200}+))"
)

_SCHEME = re.compile(r"\W*mongo(?:db)?(?:\+srv)?(?::|;?//)", re.IGNORECASE)
_ADDRESS = re.compile(r":[^:]*@|password=|^[\w.-]+:\d{2,5}(?:[/,?]|$)", re.IGNORECASE)
_FILE_SUFFIX = re.compile(r"\.(?:mapfold|js|jsonl?|[ct]sv|xlsx|bson|gz)", re.IGNORECASE)


def has_credentials(text: str) -> bool:
    """Whether a shell input logs in, or may hold a password, a key or a token."""
    return bool(re.search(_CREDENTIALS, text, re.VERBOSE))


def without_credentials(inputs: Iterable[str]) -> list[str]:
    """The shell inputs that a history may keep, oldest first.

    An input such as `db.auth("ada", p)` also takes out the earlier ones that assign to `p` or to a
    part of it, and so on for the variables that those use.
    """
    kept: list[str] = []
    secret_variables: set[str] = set()
    for text in reversed(list(inputs)):
        secrets = list(_secrets(text))
        if secret_variables:
            secrets += [
                each for name, each in _ASSIGNMENT.findall(text) if name in secret_variables
            ]
        secret_variables.update(
            name for each in secrets for name in _VARIABLE.findall(each) if name
        )
        if not secrets:
            kept.append(text)
    return kept[::-1]


def _secrets(text: str) -> Iterator[str]:
    """The code that may give a password: a field's value, or else the whole input."""
    for match in re.finditer(_CREDENTIALS, text, re.VERBOSE):
        if match["value"] is None:
            yield text
            return
        yield match["value"]


def resembles_uri(name: str | os.PathLike[str]) -> bool:
    """Whether what stands for a file's name is more likely a server's URI, perhaps mistyped."""
    text = os.fsdecode(name)
    if "://" in text:
        return True
    # Unlike Path's methods, these answer False for a name that is too long or holds a NUL.
    path, exists = PurePath(text), os.path.lexists
    if exists(path):
        return False
    if _SCHEME.match(text):
        return True
    folder = next((each for each in path.parents if exists(each)), PurePath(path.anchor))
    if folder == path.parent and _FILE_SUFFIX.fullmatch(path.suffix):
        return False
    return bool(_ADDRESS.search(path.relative_to(folder).as_posix()))


def mistyped_uri() -> Error:
    """The refusal of such a name. It does not repeat the name."""
    return Error(
        ErrorCode.FailedToParse,
        "this looks like a server's address, but a URI is a text of the form "
        "mongodb://USER@HOST:PORT/DATABASE; a new workspace's name should end in .mapfold",
    )
