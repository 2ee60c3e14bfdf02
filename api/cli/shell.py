"""`mapfold shell`: a script, `--eval`, piped input or a prompt."""

from __future__ import annotations

import sys
from argparse import Namespace
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import IO

import chardet

from mapfold.cli.prompt import Prompt
from mapfold.core.database import DEFAULT_DATABASE, Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.shell.session import Shell
from mapfold.core.values.types import MAX_DOCUMENT_BYTES
from mapfold.core.watch import Watch

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")


def converse(database: Database, arguments: Namespace, watch: Watch) -> int:
    """Return the exit status."""
    watch.log = partial(print, flush=True)
    with closing(Shell(database, arguments.db or DEFAULT_DATABASE)) as shell:
        if arguments.script or arguments.eval is not None:
            script = _load(arguments.script) if arguments.script else None
            if arguments.eval is not None:
                shell.run(arguments.eval, watch)
            if script and shell.exit_status is None:
                try:
                    shell.run_script(script, watch)
                except Error as error:
                    raise Error(error.code, f"{arguments.script}, {error}") from None
        elif sys.stdin.isatty():
            Prompt(shell).repeat()
        else:
            shell.run(_text(sys.stdin.buffer, "the input"), watch)
        return shell.exit_status or 0


def _load(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return _text(file, str(path))
    except OSError as error:
        raise Error(ErrorCode.FileNotOpen, f"cannot read {path}: {error.strerror}") from None


def _text(stream: IO[bytes], name: str) -> str:
    content = stream.read(MAX_DOCUMENT_BYTES + 1)
    if len(content) > MAX_DOCUMENT_BYTES:
        raise Error(ErrorCode.BSONObjectTooLarge, "a script may take 16 MB at most")
    found = chardet.detect(
        content,
        max_bytes=MAX_DOCUMENT_BYTES,
        include_encodings=_ENCODINGS,
        no_match_encoding="utf-8",
    )
    try:
        return content.decode(found["encoding"] or "utf-8")
    except UnicodeError:
        raise Error(ErrorCode.FailedToParse, f"{name} is not text; save it as UTF-8") from None
