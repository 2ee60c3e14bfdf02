"""Changes to the saved connections."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from mapfold.core.connections import Connection, Secrets
from mapfold.core.remote.address import Address
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets import dialogs


def save(
    state: WindowState,
    connection: Connection,
    secrets: Secrets,
    former: Connection | None,
    then: Callable[[], object],
) -> None:
    """Saved jobs follow a connection that is renamed."""
    workspace = state.workspace
    is_same_place = former is not None and former.uri == connection.uri
    remembered = state.servers.named(former.name).secrets if former and is_same_place else None

    def write() -> None:
        workspace.save_connection(connection, former.name if former else None)
        for job in workspace.jobs.all().values():
            if former and job.connection == former.name != connection.name:
                workspace.jobs.save(replace(job, connection=connection.name))

    def saved() -> None:
        server = state.servers.named(connection.name)
        server.configure(connection, secrets or (None if server.secrets else remembered))
        if secrets:
            _in_keyring(
                state, connection, partial(state.servers.passwords.keep, connection, secrets)
            )
        if former:
            _forget_if_unused(state, former)
        then()

    state.contents.write_then_reload(write, saved)


def ask_to_remove(widget: QWidget, state: WindowState, connection: Connection) -> None:
    def remove() -> None:
        delete = partial(state.workspace.delete_connection, connection.name)
        state.contents.write_then_reload(delete, partial(_forget_if_unused, state, connection))

    question = (
        f"Remove the connection “{connection.name}”, and forget its password? "
        "The server's data and your jobs stay."
    )
    dialogs.ask(widget, question, {"Remove": remove}, is_safe=False)


def ask_to_allow_writing(widget: QWidget, state: WindowState, name: str) -> None:
    def allow() -> None:
        if current := state.servers.connections.get(name):
            opened = replace(current, is_writable=True)
            write = partial(state.workspace.save_connection, opened, name)
            state.contents.write_then_reload(
                write, partial(state.servers.named(name).configure, opened)
            )

    question = (
        f"Allow writing to “{name}”? Edits, imports, the console and jobs can then change the "
        "server's data, and no such change can be undone."
    )
    dialogs.ask(widget, question, {"Allow writing": allow}, is_safe=False)


def forbid_writing(state: WindowState, name: str) -> None:
    """At once, without waiting for the workspace to store it."""
    locked = replace(state.servers.connections[name], is_writable=False)
    state.servers.named(name).configure(locked)
    state.contents.write_then_reload(partial(state.workspace.save_connection, locked, name))


def _forget_if_unused(state: WindowState, former: Connection) -> None:
    """Connections with one URI share their password."""
    if all(other.uri != former.uri for other in state.servers.connections.values()):
        _in_keyring(state, former, partial(state.servers.passwords.forget, former))


def _in_keyring(state: WindowState, connection: Connection, call: Callable[[], None]) -> None:
    link = state.servers.named(connection.name).database
    address = Address.split(connection.uri)
    if address.lacks_password or address.key_file:
        state.tasks.start(lambda _: link.call_unless_closed(call))
