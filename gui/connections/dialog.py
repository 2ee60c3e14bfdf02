"""The dialogs that define a connection, and that ask for its password."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialog, QLabel, QLineEdit, QPushButton, QWidget

from mapfold.core.browsing.listing import list_collections
from mapfold.core.connections import Connection, Secrets
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.remote.address import Address
from mapfold.core.servers.switching import SwitchableDatabase, log_in
from mapfold.core.watch import Watch
from mapfold.core.wording import counted, unused_name
from mapfold.gui import theme
from mapfold.gui.connections.form import AddressForm, secret_line, typed_secrets
from mapfold.gui.connections.marks import COLOURS
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.server import ServerSession
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets.dialogs import Dialog, dialog_buttons
from mapfold.gui.widgets.fields import Choice, captioned, restyle
from mapfold.gui.widgets.layout import DIALOG, GAP, column, row
from mapfold.gui.widgets.text import label

_WHERE_KEPT = {
    True: "Passwords are kept in the system's keyring, and never in the workspace.",
    False: "There is no keyring here, so passwords are asked for each time mapfold starts.",
}


class ConnectionDialog(QDialog):
    defined = TypedSignal[Connection, Secrets]()  # With the passwords that were typed.

    def __init__(self, state: WindowState, former: Connection | None, parent: QWidget) -> None:
        super().__init__(parent)
        self._state, self._former = state, former
        self._link = SwitchableDatabase()
        self._testing = LatestTask(state.tasks, self)
        self.setWindowTitle("Edit connection" if former else "New connection")
        self.address = AddressForm(former.uri if former else "")
        self.name = QLineEdit(former.name if former else "", maxLength=200)
        self.colour = Choice({colour: colour.capitalize() for colour in COLOURS})
        for place, colour in enumerate(COLOURS):
            self.colour.setItemIcon(place, theme.icon("circle", colour))
        used = [connection.colour for connection in state.servers.connections.values()]
        self.colour.choose(former.colour if former else min(COLOURS, key=used.count))
        self.verdict = label(wraps=True)
        self.verdict.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.test_button = QPushButton("Test", autoDefault=False)
        buttons, _ = dialog_buttons(self, "Save" if former else "Connect")
        name = captioned("Name", self.name)
        layout = column(
            self.address,
            row(name, captioned("Colour", self.colour), grow=name),
            _password_storage_note(state, self._link, self),
            self.verdict,
            row(self.test_button, None, buttons),
            gap=GAP + 4,
            inset=DIALOG,
        )
        self.setLayout(layout)
        self.setMinimumWidth(600)
        self.address.setFocus()
        self._follow_edit()

        self.address.edited.connect(self._follow_edit)
        self.name.textEdited.connect(self._redirect_uri)
        self.test_button.clicked.connect(self._test)
        self.finished.connect(self.release)

    def accept(self) -> None:
        if connection := self._connection():
            self.defined.emit(connection, self.address.secrets)
            super().accept()

    def release(self) -> None:
        self._testing.abandon()
        self._link.close()
        self.deleteLater()

    @property
    def _taken(self) -> set[str]:
        return self._state.servers.connections.keys() - {self._former.name if self._former else ""}

    def _connection(self) -> Connection | None:
        """None, once the reason has been shown."""
        self.address.extract_password()
        try:
            uri = self.address.saved_uri()
            name = self.name.text().strip() or self.name.placeholderText()
            if name in self._taken:
                raise Error(ErrorCode.NamespaceExists, "That name is taken.")
            if self.address.secrets.password and not Address.split(uri).user:
                raise Error(ErrorCode.BadValue, "A password needs a user.")
        except Error as error:
            self._say(str(error), "error")
            return None
        # Writing was allowed for one server and one user.
        former = self._former
        is_writable = former is not None and former.is_writable and former.uri == uri
        return Connection(name, uri, self.colour.chosen, is_writable)

    def _follow_edit(self) -> None:
        self._testing.abandon()
        self._say("" if self._former else "It is read-only until you allow writing.", "muted")
        try:
            uri = self.address.saved_uri()
        except Error:
            uri = ""
        host = Address.split(uri).hosts.partition(",")[0]
        self.name.setPlaceholderText(
            unused_name("Server" if self.address.is_masked or not host else host, self._taken)
        )
        kept = self._former.needed_secrets if self._former and self._former.uri == uri else []
        for name, field in self.address.secret_fields.items():
            field.setPlaceholderText("unchanged" if name in kept else "")

    def _redirect_uri(self, text: str) -> None:
        if "://" in text:  # It was pasted into the wrong field, perhaps with its password.
            self.name.setText("")
            self.address.take(text[max(text.find("mongodb"), 0) :])
            self.address.setFocus()

    def _test(self) -> None:
        if not (connection := self._connection()):
            return
        typed, link = self.address.secrets, self._link
        passwords = self._state.servers.passwords

        def attempt(watch: Watch) -> str:
            if (secrets := passwords.get(connection, typed)) is None:
                raise Error(ErrorCode.AuthenticationFailed, "Type the password.")
            with log_in(connection, secrets) as database:
                version = database.command({"buildInfo": 1}, watch)["version"]
                home = Address.split(connection.uri).named_database
                found = list_collections(database, connection.name, home, watch)
            return f"Connected to MongoDB {version}, and found {counted(len(found), 'collection')}."

        self._say("Connecting…", "muted")
        self._testing.start(
            lambda watch: link.call_unless_closed(partial(attempt, watch)),
            lambda text: self._say(text, "success"),
            lambda error: self._say(str(error), "error"),
        )

    def _say(self, text: str, role: str) -> None:
        self.verdict.setText(text)
        restyle(self.verdict, "role", role)


class PasswordDialog(Dialog):
    def __init__(self, state: WindowState, server: ServerSession, parent: QWidget) -> None:
        super().__init__(parent, f"Connect to {server.name}")
        assert server.connection
        address = Address.split(server.connection.uri)
        captions = {
            "password": f"Password of {address.login} on {address.hosts[:60]}",
            "key_password": f"Password of the key file {Path(address.key_file).name[:60]}",
        }
        self.fields = {name: secret_line() for name in server.connection.needed_secrets}
        asked = (captioned(captions[name], field) for name, field in self.fields.items())
        note = _password_storage_note(state, server.database, self)
        self.setLayout(
            column(*asked, note, dialog_buttons(self, "Connect")[0], gap=GAP + 4, inset=DIALOG)
        )
        self.setMinimumWidth(520)

        self.accepted.connect(lambda: server.log_in(typed_secrets(self.fields), keep=True))
        self.rejected.connect(server.decline)


def _password_storage_note(state: WindowState, link: SwitchableDatabase, owner: QWidget) -> QLabel:
    note = label(" ", "caption")
    state.tasks.start(
        lambda _: link.call_unless_closed(lambda: state.servers.passwords.is_durable),
        lambda is_durable: note.setText(_WHERE_KEPT[is_durable]),
        owner=owner,
    )
    return note
