"""Changes to the saved connections."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from mapfold.core.connections import Connection
from mapfold.gui.state.catalog import Catalog
from mapfold.gui.widgets import dialogs


def save(
    catalog: Catalog,
    connection: Connection,
    password: str | None,
    former: Connection | None,
    then: Callable[[], object],
) -> None:
    """Saved jobs follow a connection that is renamed."""
    workspace = catalog.workspace
    is_same_place = former is not None and former.uri == connection.uri
    remembered = catalog.server(former.name).password if former and is_same_place else None

    def write() -> None:
        workspace.save_connection(connection, former.name if former else None)
        for name, job in workspace.jobs().items():
            if former and job.connection == former.name != connection.name:
                workspace.save_job(name, replace(job, connection=connection.name))

    def saved() -> None:
        server = catalog.server(connection.name)
        server.define(connection, password or (None if server.password else remembered))
        if password:
            _in_keyring(catalog, connection, partial(catalog.passwords.keep, connection, password))
        if former:
            _forget_if_unused(catalog, former)
        then()

    catalog.change(write, saved)


def ask_to_remove(widget: QWidget, catalog: Catalog, connection: Connection) -> None:
    def remove() -> None:
        delete = partial(catalog.workspace.delete_connection, connection.name)
        catalog.change(delete, partial(_forget_if_unused, catalog, connection))

    question = (
        f"Remove the connection “{connection.name}”, and forget its password? "
        "The server's data and your jobs stay."
    )
    dialogs.ask(widget, question, {"Remove": remove}, is_safe=False)


def ask_to_allow_writing(widget: QWidget, catalog: Catalog, name: str) -> None:
    def allow() -> None:
        if current := catalog.connections.get(name):
            opened = replace(current, is_writable=True)
            write = partial(catalog.workspace.save_connection, opened, name)
            catalog.change(write, partial(catalog.server(name).define, opened))

    question = (
        f"Allow writing to “{name}”? Edits, imports, the console and jobs can then change the "
        "server's data, and no such change can be undone."
    )
    dialogs.ask(widget, question, {"Allow writing": allow}, is_safe=False)


def forbid_writing(catalog: Catalog, name: str) -> None:
    """At once, without waiting for the workspace to store it."""
    locked = replace(catalog.connections[name], is_writable=False)
    catalog.server(name).define(locked)
    catalog.change(partial(catalog.workspace.save_connection, locked, name))


def _forget_if_unused(catalog: Catalog, former: Connection) -> None:
    """Connections with one URI share their password."""
    if all(other.uri != former.uri for other in catalog.connections.values()):
        _in_keyring(catalog, former, partial(catalog.passwords.forget, former))


def _in_keyring(catalog: Catalog, connection: Connection, call: Callable[[], None]) -> None:
    link = catalog.server(connection.name).link
    if connection.needs_password:
        catalog.tasks.start(lambda _: link.patiently(call))
