"""The fields that say where a server is and how to log in. A password never shows in them."""

from __future__ import annotations

import re
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QLineEdit, QPushButton, QWidget

from mapfold.core.connections import Secrets, split_secrets
from mapfold.core.errors import Error
from mapfold.core.remote.address import KEY_FILE, Address
from mapfold.gui.widgets import file_dialogs
from mapfold.gui.widgets.fields import Choice, CodeLine, captioned
from mapfold.gui.widgets.layout import GAP, column, panel, row

_EXAMPLE = "mongodb://host:27017/database"
# What follows a colon is a port, or else perhaps a password that is still being typed.
_MAY_HOLD_SECRET = re.compile(
    r"://[^\[/?]*:\d*[^\d,/?]|://[^?]*:.*@|[?&;][^=]*(pass|pwd|secret|token|properties)[^=]*=",
    re.IGNORECASE,
)
_X509 = "MONGODB-X509"
_MECHANISMS = {
    "": "Automatic",
    "SCRAM-SHA-256": "SCRAM-SHA-256",
    "SCRAM-SHA-1": "SCRAM-SHA-1",
    _X509: "Certificate (X.509)",
    "PLAIN": "LDAP (PLAIN)",
}
_EXTERNAL = "$external"  # The database of users whom MongoDB does not know by a password.


class AddressForm(QWidget):
    """A URI, with fields that read and rewrite its parts. Only passwords are kept apart."""

    edited = Signal()

    def __init__(self, uri: str) -> None:
        super().__init__()
        self._before = ""
        self.uri = CodeLine(_EXAMPLE)
        self.user = QLineEdit(placeholderText="none")
        self.password, self.key_password = secret_line(), secret_line()
        self.secret_fields = {"password": self.password, "key_password": self.key_password}
        self.source = QLineEdit()
        self.mechanism = Choice(_MECHANISMS)
        self.tls = QCheckBox("Use TLS")
        self.authority = QLineEdit(placeholderText="the system's certificates")
        self.key_file = QLineEdit(placeholderText="none")
        self._options = {
            "authSource": self.source,
            "tlsCAFile": self.authority,
            KEY_FILE: self.key_file,
        }
        login = _halves(captioned("User", self.user), captioned("Password", self.password))
        method = _halves(
            captioned("Authentication database", self.source),
            captioned("Mechanism", self.mechanism),
        )
        key_file = self._file_field("Client certificate and key", KEY_FILE)
        identity = row(key_file, captioned("Key's password", self.key_password), grow=key_file)
        self._files = panel(column(self._file_field("CA file", "tlsCAFile"), identity, gap=GAP + 4))
        self._details = panel(column(login, method, self.tls, self._files, gap=GAP + 4))
        self.setLayout(column(captioned("URI", self.uri), self._details, gap=GAP + 4))
        self.setFocusProxy(self.uri)
        self.take(uri)

        self.uri.textEdited.connect(self._follow_typing)
        self.uri.editingFinished.connect(self.extract_password)
        self.user.textEdited.connect(self._set_user)
        self.mechanism.changed.connect(self._set_mechanism)
        self.tls.clicked.connect(lambda is_on: self._show(_with_tls(self._address, is_on)))
        for field in self.secret_fields.values():
            field.textEdited.connect(self.edited)
        for name, field in self._options.items():
            field.textEdited.connect(partial(self._set_option, name))

    @property
    def secrets(self) -> Secrets:
        return typed_secrets(self.secret_fields)

    @property
    def is_masked(self) -> bool:
        return self.uri.echoMode() == QLineEdit.EchoMode.Password

    def saved_uri(self) -> str:
        """Raises `Error` for one that cannot be used."""
        return split_secrets(_with_scheme(self.uri.text()))[0]

    def take(self, typed: str) -> None:
        """Called before the next repaint, so that a pasted password is never drawn."""
        try:
            uri, secrets = split_secrets(_with_scheme(typed))
        except Error:
            uri, secrets = typed, Secrets()
        for name, field in self.secret_fields.items():
            if secret := getattr(secrets, name):
                field.setText(secret)
        if secrets or typed != self.uri.text():
            self.uri.setText(uri)  # Which also empties the field's undo history.
        self._follow_uri()

    def extract_password(self) -> None:
        """Take a password out of a URI that was typed key by key."""
        if self.is_masked:
            self.take(self.uri.text())

    def _follow_typing(self, typed: str) -> None:
        # After one more key, an @ may yet turn out to be part of the password.
        if len(typed) - len(self._before) == 1 and typed.startswith(self._before):
            self._follow_uri()
        else:
            self.take(typed)

    def _follow_uri(self) -> None:
        self._before = self.uri.text()
        shown = _with_scheme(self._before)
        is_secret = bool(_MAY_HOLD_SECRET.search(shown))
        self.uri.setEchoMode(
            QLineEdit.EchoMode.Password if is_secret else QLineEdit.EchoMode.Normal
        )
        self._details.setEnabled(not is_secret)
        if not is_secret:
            self._fill(Address.split(shown))
        self.edited.emit()

    @property
    def _address(self) -> Address:
        return Address.split(self.uri.text())

    def _fill(self, address: Address) -> None:
        wanted = address.option("tls") or address.option("ssl")
        is_implied = "srv" in address.scheme or bool(_tls_options(address))
        self.tls.setChecked(wanted == "true" if wanted else is_implied)
        self._files.setEnabled(self.tls.isChecked())
        self.key_password.setEnabled(bool(address.key_file))
        mechanism = address.option("authMechanism")
        listed = _MECHANISMS | {mechanism: _MECHANISMS.get(mechanism, mechanism)}
        self.mechanism.set_options(listed, mechanism)
        self.password.setEnabled(mechanism != _X509)
        self.user.setPlaceholderText("the certificate's subject" if mechanism == _X509 else "none")
        usual = "admin" if "srv" in address.scheme else address.named_database or "admin"
        self.source.setPlaceholderText(_EXTERNAL if mechanism == _X509 else usual)
        texts = {field: address.option(name) for name, field in self._options.items()}
        for field, text in (texts | {self.user: address.login}).items():
            if field.text() != text:
                field.setText(text)

    def _show(self, address: Address) -> None:
        self.uri.show_text(address.uri(secret_options=True))
        self._follow_uri()

    def _set_user(self, user: str) -> None:
        self._show(self._address.with_login(user))

    def _set_option(self, name: str, value: str) -> None:
        self._show(self._address.with_option(name, value))

    def _set_mechanism(self) -> None:
        chosen = self.mechanism.chosen
        address = self._address.with_option("authMechanism", chosen)
        if chosen == _X509:
            self.password.clear()
        is_external = chosen in (_X509, "PLAIN")
        if is_external or address.option("authSource") == _EXTERNAL:
            address = address.with_option("authSource", _EXTERNAL if is_external else "")
        # A certificate needs TLS, and PLAIN would send the password in the clear without it.
        self._show(_with_tls(address, True) if is_external else address)

    def _file_field(self, caption: str, option: str) -> QWidget:
        def browse() -> None:
            kinds = "Certificates (*.pem *.crt)"
            file_dialogs.ask_files(
                self, caption, kinds, lambda paths: self._set_option(option, str(paths[0]))
            )

        field, button = self._options[option], QPushButton("Browse…", autoDefault=False)
        field.setAccessibleName(caption)
        button.clicked.connect(browse)
        return captioned(caption, panel(row(field, button, grow=field)))


def secret_line() -> QLineEdit:
    return QLineEdit(echoMode=QLineEdit.EchoMode.Password)


def typed_secrets(fields: dict[str, QLineEdit]) -> Secrets:
    """From the fields that are named like its own."""
    return Secrets(**{name: field.text() for name, field in fields.items()})


def _halves(left: QWidget, right: QWidget) -> QHBoxLayout:
    layout = row(left, right, grow=left)
    layout.setStretchFactor(right, 1)
    return layout


def _tls_options(address: Address) -> list[str]:
    return [name for name, _ in address.options if name.lower().startswith("tls")]


def _with_tls(address: Address, is_on: bool) -> Address:
    for name in ("ssl", *(() if is_on else _tls_options(address))):
        address = address.with_option(name, "")
    is_default = is_on == ("srv" in address.scheme)
    return address.with_option("tls", "" if is_default else str(is_on).lower())


def _with_scheme(typed: str) -> str:
    return typed if "://" in typed else f"mongodb://{typed.strip()}"
