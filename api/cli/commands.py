"""The subcommands."""

from __future__ import annotations

import glob
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import mapfold
from mapfold.cli.flags import options_from
from mapfold.cli.password import password_for
from mapfold.cli.serving import serve
from mapfold.cli.status import Status
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.transfer.options import ImportOptions
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.core.wording import counted


def import_files(arguments: Namespace, status: Status, watch: Watch) -> None:
    from mapfold.core.transfer import importing

    options = options_from(arguments, ImportOptions)
    paths = [path for pattern in arguments.files for path in _matching(pattern)]
    with _open(arguments, create=True) as db:
        reports = importing.import_paths(
            db,
            paths,
            arguments.collection,
            drop=arguments.drop,
            options=options,
            watch=watch,
            is_database_chosen=_names_database(arguments),
        )
    for report in reports:
        if report.is_view:
            status.say(f"imported the view {report.label}", report.notes)
            continue
        documents = counted(report.count, "document")
        columns = f" ({report.column_summary})" if report.columns else ""
        status.say(f"imported {documents} into {report.label}{columns}", report.notes)


def _matching(pattern: Path) -> list[Path]:
    """The shells of Windows leave `*` and `?` to the program."""
    if pattern.exists():
        return [pattern]
    if names := glob.glob(str(pattern).replace("[", "[[]")):  # noqa: PTH207
        return [Path(name) for name in sorted(names)]
    raise Error(ErrorCode.FileNotOpen, f"there is no file {pattern}")


def export_collection(arguments: Namespace, status: Status, watch: Watch) -> None:
    from mapfold.cli.output import RowOutput
    from mapfold.core.transfer.writers.batch import ExportQuery

    output = RowOutput(arguments, status, watch)
    query = _parse_query(arguments.query) if arguments.query else {}
    with _open(arguments) as db:
        _require_collection(db, arguments.collection, watch)
        output.write(ExportQuery(db, {"find": arguments.collection, "filter": query}), "document")


def dump(arguments: Namespace, status: Status, watch: Watch) -> None:
    from mapfold.core.transfer.dumping import dump_databases

    with _open_all(arguments) as db:
        report = dump_databases(db, arguments.output, arguments.db, watch)
    status.say(f"dumped {report.summary} to {arguments.output}", report.notes)


def run_job(arguments: Namespace, status: Status, watch: Watch) -> None:
    from mapfold.cli.output import RowOutput
    from mapfold.cli.running import run

    output = RowOutput(arguments, status, watch)
    with _open_all(arguments) as db:
        run(db, arguments, output, status, watch)


def compare_jobs(arguments: Namespace, status: Status, watch: Watch) -> int:
    from mapfold.cli.comparing import compare_scripts
    from mapfold.cli.output import RowOutput

    output = RowOutput(arguments, status, watch)
    with _open_all(arguments) as db:
        return compare_scripts(db, arguments, output, status, watch)


def check_job(arguments: Namespace, status: Status, watch: Watch) -> int:
    from mapfold.cli.checking import check

    with _open_all(arguments) as db:
        return check(db, arguments, status, watch)


def translate_job(arguments: Namespace, status: Status, watch: Watch) -> int:
    from mapfold.cli.translating import translate

    with _open_all(arguments) as db:
        return translate(db, arguments, status, watch)


def run_shell(arguments: Namespace, status: Status, watch: Watch) -> int:
    from mapfold.cli.shell import run_inputs

    with _open(arguments, create=True) as db:
        return run_inputs(db, arguments, watch)


def clear_history(arguments: Namespace, status: Status, watch: Watch) -> None:
    from mapfold.core.workspace import Workspace

    if "://" in arguments.workspace:
        raise Error(ErrorCode.BadValue, "a history is in a workspace file, not on a server")
    if not Path(arguments.workspace).exists():
        raise Error(ErrorCode.FileNotOpen, f"there is no workspace {arguments.workspace}")
    with Workspace(arguments.workspace) as workspace:
        workspace.clear_history(watch)
    status.say(f"cleared the history of {arguments.workspace}")


# A command that returns a number chooses the exit status.
COMMANDS: dict[str, Callable[[Namespace, Status, Watch], int | None]] = {
    "import": import_files,
    "export": export_collection,
    "dump": dump,
    "run": run_job,
    "compare": compare_jobs,
    "check": check_job,
    "translate": translate_job,
    "shell": run_shell,
    "serve": serve,
    "clear-history": clear_history,
}


def _open(arguments: Namespace, create: bool = False) -> Database:
    database = _open_all(arguments, create)
    return database.use(arguments.db or database.default_database)


def _names_database(arguments: Namespace) -> bool:
    if arguments.db or "://" not in arguments.workspace:
        return bool(arguments.db)
    from mapfold.core.remote.address import Address

    return bool(Address.parse(arguments.workspace).named_database)


def _open_all(arguments: Namespace, create: bool = False) -> Database:
    """The server or the workspace itself, whatever `--db` says."""
    if "://" in arguments.workspace:
        return _connect(arguments.workspace)
    if not create and not Path(arguments.workspace).exists():
        message = f"there is no workspace {arguments.workspace}; mapfold import creates one"
        raise Error(ErrorCode.FileNotOpen, message)
    return mapfold.open(arguments.workspace)


def _connect(uri: str) -> Database:
    from mapfold.core.remote.address import Address
    from mapfold.core.remote.database import RemoteDatabase

    address = Address.parse(uri)
    password = password_for(address.login) if address.lacks_password else None
    return RemoteDatabase(uri, password=password)


def _parse_query(text: str) -> Document:
    from mapfold.core.javascript.literal import parse_document

    try:
        return parse_document(text)
    except Error as error:
        raise Error(error.code, f"--query: {error}") from None


def _require_collection(db: Database, name: str, watch: Watch) -> None:
    """MongoDB finds nothing in a missing collection, and a typo would export an empty file."""
    listing = {"listCollections": 1, "nameOnly": True, "authorizedCollections": True}
    names = sorted(entry["name"] for entry in db.fetch(listing, watch))
    if name not in names:
        known = f"this database has {', '.join(names)}" if names else "this database is empty"
        hidden = ", or it is hidden from this login" * db.is_remote
        raise Error(ErrorCode.NamespaceNotFound, f"there is no collection {name}{hidden}; {known}")
