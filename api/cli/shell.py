"""`mapfold shell`: a script, `--eval`, piped input or a prompt."""

from __future__ import annotations

import sys
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from mapfold.cli.status import unless_closed
from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.javascript.files import load_source, read_source
from mapfold.core.shell.session import Shell
from mapfold.core.watch import Watch


def run_inputs(database: Database, arguments: Namespace, watch: Watch) -> int:
    """Return the exit status."""
    watch.log = _print
    folder = arguments.script.parent if arguments.script else Path()
    with closing(Shell(database, folder=folder)) as shell:
        if arguments.script or arguments.eval is not None:
            script = load_source(arguments.script) if arguments.script else None
            if arguments.eval is not None:
                shell.run(arguments.eval, watch)
            if script and shell.exit_status is None:
                try:
                    shell.run_script(script, watch)
                except Error as error:
                    raise Error(error.code, f"{arguments.script}, {error}") from None
        elif sys.stdin.isatty():
            from mapfold.cli.prompt import Prompt  # Slow to load, and scripts do without it.

            Prompt(shell).repeat()
        else:
            shell.run(read_source(sys.stdin.buffer, "the input"), watch)
        return shell.exit_status or 0


def _print(line: str) -> None:
    """A script may have writes still to make, so it runs on after its reader has left."""
    with unless_closed(sys.stdout):
        print(line, flush=True)
