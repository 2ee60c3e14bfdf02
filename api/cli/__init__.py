"""The `mapfold` command. Each subcommand imports what it needs, so that all start quickly."""

from __future__ import annotations

import sys
from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    if arguments == ["--worker"]:  # A bundle has no `python -m` to start its workers with.
        from mapfold.core.workers.serve import serve

        serve()
        return 0

    from mapfold.cli.dispatch import dispatch

    return dispatch(arguments)
