"""From arguments to an exit status."""

from __future__ import annotations

import atexit
import builtins
import gc
import importlib
import signal
import sys
from argparse import Namespace
from contextlib import suppress
from functools import partial
from pathlib import Path

from mapfold.cli.arguments import parse
from mapfold.cli.status import Status, discard, unless_closed
from mapfold.cli.streams import prepare_streams
from mapfold.core.errors import Error
from mapfold.core.signals import ending_signals, handling
from mapfold.core.watch import Watch

_SCRIPTED = (None, "run", "compare", "check", "translate", "shell")
_LARGE_BYTES = 16 * 2**20
_FAILED = 1
_STOPPED = 130  # What a shell reports for a program that Ctrl+C ended.


def dispatch(argv: list[str]) -> int:
    prepare_streams()
    try:
        arguments = parse(argv)
    finally:
        _flush_output()  # Help ends the program from in there.
    _start_workers(arguments)
    if arguments.command is None:
        return _open_window(arguments)
    return _run_command(arguments)


def _open_window(arguments: Namespace) -> int:
    gc.disable()  # Loading makes no garbage. The window turns this on again.
    plain_import = builtins.__import__
    importlib.import_module("PySide6.QtCore")
    builtins.__import__ = plain_import  # PySide's reads each module's source, for its __feature__.
    from mapfold.gui.app import main

    return main(arguments.workspace)


def _start_workers(arguments: Namespace) -> None:
    """Those that the command is likely to need, so that they load while this process does."""
    from mapfold.core.workers.pool import cores, warm_up

    if "://" in str(arguments.workspace):  # They would inherit the password's variable.
        return
    if arguments.command in _SCRIPTED:
        warm_up(1 if arguments.command else None)
    elif arguments.command in ("export", "dump") and cores() > 1 and _is_large(arguments.workspace):
        warm_up(module="mapfold.core.transfer.exporting")


def _is_large(path: str) -> bool:
    with suppress(OSError):  # Opening it will say what is wrong.
        return Path(path).stat().st_size > _LARGE_BYTES
    return False


def _run_command(arguments: Namespace) -> int:
    gc.set_threshold(20_000)  # Modules and rows are many objects, and few of them are garbage.
    atexit.register(gc.freeze)  # Python need not search them for cycles on its way out.
    status = Status()
    watch = Watch(status.show_progress, status.say)
    try:
        with handling(ending_signals(), partial(_stop, watch)):
            from mapfold.cli.commands import COMMANDS

            outcome = COMMANDS[arguments.command](arguments, status, watch) or 0
        _flush_output()
        return outcome
    except BrokenPipeError:  # Its reader has seen enough, as `head` does.
        discard(sys.stdout)
    except (Error, KeyboardInterrupt) as error:
        may_have_written = isinstance(error, Error) and error.may_have_written
        status.say(f"mapfold: {'stopped' if watch.cancelled and not may_have_written else error}")
        return _STOPPED if watch.cancelled else _FAILED
    except OSError as error:
        discard(sys.stdout)
        status.say(f"mapfold: {error.strerror or error}")
        return _FAILED
    return 0


def _stop(watch: Watch, number: int, frame: object) -> None:
    """The first Ctrl+C asks the command to stop and tidy up; the second does not wait."""
    if watch.cancelled and signal.Signals(number).name != "SIGHUP":  # SIGHUP may come twice.
        raise KeyboardInterrupt
    watch.cancel()


def _flush_output() -> None:
    for stream in filter(None, (sys.stdout, sys.stderr)):  # A windowed program may have neither.
        with unless_closed(stream):
            stream.flush()
