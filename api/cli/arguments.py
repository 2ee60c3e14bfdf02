"""The command line's grammar."""

from __future__ import annotations

import argparse
import re
from itertools import takewhile
from pathlib import Path
from typing import Any, NoReturn

from mapfold.cli.flags import add_flags, whole_number
from mapfold.core.credentials import mistyped_uri, resembles_uri
from mapfold.core.transfer.export_options import ExportOptions
from mapfold.core.transfer.options import ImportOptions
from mapfold.core.wording import counted

_URI = re.compile(r"mongodb(\+srv)?(:/|:?//)|[\w.%-]+:\S+@[\w.-]+(:\d|/)")
_OPTION_NAME = re.compile(r"--[a-zA-Z][a-zA-Z-]*|-[a-zA-Z]")
_PASSWORD_OPTION = re.compile(r"-p|--(p|pw|pwd|pass)(=|$)|--[\w-]*passw", re.IGNORECASE)
_FORMATS = ("jsonl", "json", "csv", "tsv", "xlsx", "bson")
_DESCRIPTION = """\
MongoDB-style map/reduce without a server. With no command, opens the window.
DB is a workspace file, or a server's mongodb:// URI."""
_EXAMPLES = """\
examples:
  mapfold import shop.mapfold orders.csv
  mapfold run shop.mapfold revenue.js -o revenue.xlsx
  mapfold shop.mapfold

mapfold COMMAND --help lists a command's options."""


def parse(arguments: list[str]) -> argparse.Namespace:
    """`command` is None where the window is wanted."""
    parser = _Parser(
        prog="mapfold",
        usage="mapfold [WORKSPACE]\n       mapfold COMMAND DB ...",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    # As in the mongo shell. argparse would take the password for a file, or quote it.
    if any(map(_PASSWORD_OPTION.match, takewhile(lambda each: each != "--", arguments))):
        parser.error("a password is no option: set MAPFOLD_PASSWORD, or type it when asked")
    commands = parser.add_subparsers(
        dest="command", title="commands", metavar="COMMAND", prog="mapfold"
    )
    for name, (summary, declare) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=_sentence(summary))
        _declare_database(command, name)
        declare(command)
        if arguments[:1] == [name]:  # Unlike a subparser, this lets options stand between files.
            return _parse_command(command, arguments)
    if arguments and resembles_uri(arguments[0]):
        parser.error("the window opens a workspace file; add a server there, under Connections")
    if len(arguments) == 1 and _is_workspace(arguments[0]):
        return argparse.Namespace(command=None, workspace=Path(arguments[0]))
    # Anything later may be the value of an option that does not exist.
    parsed, unknown = parser.parse_known_args(arguments[:1], argparse.Namespace(workspace=None))
    if unknown:
        parser.error(_unexpected(unknown))
    return parsed


def _parse_command(command: argparse.ArgumentParser, arguments: list[str]) -> argparse.Namespace:
    name, *rest = arguments
    parsed, unknown = command.parse_known_intermixed_args(rest, argparse.Namespace(command=name))
    values = [value for field, value in vars(parsed).items() if field != "workspace"]
    if any(map(_is_misplaced_uri, [*values, *map(Path, unknown)])):
        command.error("a URI can only be DB, which comes first")
    if unknown:
        command.error(_unexpected(unknown))
    if "job" in parsed and (parsed.script is None) == (parsed.job is None):
        command.error("name either a script file or, with --job, a saved job")
    if "://" not in parsed.workspace and resembles_uri(parsed.workspace):
        command.error(f"DB: {mistyped_uri()}")
    return parsed


def _is_misplaced_uri(value: object) -> bool:
    if isinstance(value, list):
        return any(map(_is_misplaced_uri, value))
    if isinstance(value, Path):
        return resembles_uri(value)
    return isinstance(value, str) and bool(_URI.match(value))


def _unexpected(unknown: list[str]) -> str:
    """A complaint that repeats no value, since any of them may be a password."""
    if option := next(filter(None, map(_OPTION_NAME.match, unknown)), None):
        return f"unrecognized arguments: {option[0]}"
    return f"{counted(len(unknown), 'argument')} too many"


def _sentence(summary: str) -> str:
    return f"{summary[0].upper()}{summary[1:]}."


def _is_workspace(argument: str) -> bool:
    """A bare word is more likely a mistyped command than the name of a new workspace."""
    path = Path(argument)
    return argument[:1] != "-" and (bool(path.suffix) or path.name != argument or path.is_file())


def _declare_database(command: argparse.ArgumentParser, name: str) -> None:
    add = command.add_argument
    if name in ("serve", "clear-history"):
        add("workspace", metavar="WORKSPACE", help="the workspace file")
    else:
        add("workspace", metavar="DB", help="a workspace file, or a server's mongodb:// URI")
        default = "every one" if name == "dump" else "the URI's, or test"
        add("--db", metavar="NAME", help=f"the database in it (default: {default})")


def _declare_import(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add(
        "files",
        metavar="FILE",
        nargs="+",
        type=Path,
        help="JSON, CSV, .xlsx, BSON, a pack or a dump",
    )
    add("-c", "--collection", metavar="NAME", help="where to put them (default: the file's name)")
    add("--drop", action="store_true", help="replace the collection instead of adding to it")
    add_flags(command, "how to read them", ImportOptions)


def _declare_export(command: argparse.ArgumentParser) -> None:
    command.add_argument("collection", metavar="COLLECTION", help="the collection to write")
    command.add_argument(
        "-q", "--query", default="", help="only the documents that match, as in '{pop: {$gt: 9}}'"
    )
    _declare_output(command)
    add_flags(command, "fields and arrays", ExportOptions)


def _declare_dump(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("-o", "--output", metavar="FOLDER", type=Path, required=True, help="where to write it")


def _declare_run(command: argparse.ArgumentParser) -> None:
    _declare_job(command)
    _declare_output(command)
    add_flags(command, "fields and arrays", ExportOptions)
    command.add_argument("--whole", action="store_true", help="also run what follows the last step")
    command.add_argument(
        "--here", action="store_true", help="stream a server's data through mapfold's engine"
    )


def _declare_compare(command: argparse.ArgumentParser) -> None:
    command.add_argument("before", metavar="A.js", type=Path, help="the script before the edit")
    command.add_argument("after", metavar="B.js", type=Path, help="the script after it")
    _declare_parameters(command)
    _declare_output(command)


def _declare_check(command: argparse.ArgumentParser) -> None:
    _declare_job(command)
    add = command.add_argument
    add("--json", action="store_true", help="print the findings and hints as one JSON object")
    add("--seconds", metavar="N", type=_seconds, default=10, help="how long to look (default: 10)")


def _declare_translate(command: argparse.ArgumentParser) -> None:
    _declare_job(command)
    command.add_argument(
        "--step", metavar="N", type=whole_number, help="of several (default: the last)"
    )
    command.add_argument(
        "--format",
        type=str.lower,
        choices=("json", "shell", "python", "node", "java", "csharp", "php"),
        default="json",
        help="an Extended JSON array (the default), or code that runs the pipeline",
    )
    command.add_argument(
        "--allow-gaps",
        action="store_true",
        help="stay right on later documents whose fields are missing or null",
    )


def _declare_job(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("script", metavar="JOB.js", type=Path, nargs="?", help="a mongo shell script")
    add("--job", metavar="NAME", help="a job that is saved in the workspace, in place of a file")
    _declare_parameters(command)


def _declare_parameters(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--set",
        metavar="NAME=VALUE",
        dest="parameters",
        type=_parameter,
        action="append",
        default=[],
        help="a value for one of the script's top-level variables: a literal, or plain text",
    )


def _declare_output(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--format",
        type=str.lower,
        choices=("table", *_FORMATS),
        help="default: the suffix of -o; else table on a terminal, and jsonl in a pipe",
    )
    command.add_argument(
        "-o", "--output", metavar="FILE", type=Path, help="write to this file instead of stdout"
    )


def _declare_shell(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add(
        "script",
        metavar="SCRIPT.js",
        type=Path,
        nargs="?",
        help="the script to run (default: piped input, or else a prompt)",
    )
    add("--eval", metavar="CODE", help="run this and print its value; it goes before a script")


def _declare_serve(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--port", metavar="N", type=_port, help="the port on 127.0.0.1 (default: a free one)")
    add("--user", metavar="NAME", help="a fixed user name, with a password of your own")


_COMMANDS = {
    "import": ("read files into collections", _declare_import),
    "export": ("write a collection's documents", _declare_export),
    "dump": ("write databases into a folder that mongorestore reads", _declare_dump),
    "run": ("run a job, pipeline or query: rows on stdout, statistics on stderr", _declare_run),
    "compare": ("print the rows in which two scripts differ, writing nothing", _declare_compare),
    "check": ("look for faults that change a job's rows on a server", _declare_check),
    "translate": ("turn a job into an aggregation pipeline", _declare_translate),
    "shell": ("run a mongo shell script, or give a prompt", _declare_shell),
    "serve": ("open a workspace to MongoDB's drivers, and print its URI", _declare_serve),
    "clear-history": ("erase a workspace's runs, queries and console inputs", lambda command: None),
}


def _parameter(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"give the value too, as in {name}=10")
    return name.strip(), value


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) <= 3600:
        raise argparse.ArgumentTypeError(f"{text} is not a time above 0 and up to 3600 seconds")
    return float(text)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text} is not a port from 0 to 65535")
    return int(text)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """argparse quotes the arguments that it dislikes, and a URI may hold a password."""
        super().error(re.sub(r"(?s)://(?!USER@).*|:(?![ /]).*@.*", ":…", message))


class _Version(argparse.Action):
    """Looks the version up only when asked, since that takes longer than all the parsing."""

    def __call__(self, parser: argparse.ArgumentParser, *unused: Any, **named: Any) -> None:
        from importlib.metadata import version

        print("mapfold", version("mapfold"))
        parser.exit()
