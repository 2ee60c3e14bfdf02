"""The fields that say where a server is and how to log in. A password never shows in them."""

from __future__ import annotations

import re

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QPushButton, QWidget

from mapfold.core.connections import split_secrets
from mapfold.core.errors import Error
from mapfold.core.remote.address import Address
from mapfold.gui.widgets import file_dialogs
from mapfold.gui.widgets.fields import CodeLine, captioned
from mapfold.gui.widgets.layout import GAP, column, panel, row

_EXAMPLE = "mongodb://host:27017/database"
# What follows a colon is a port, or else perhaps a password that is still being typed.
_MAY_HOLD_SECRET = re.compile(
    r"://[^\[/?]*:\d*[^\d,/?]|://[^?]*:.*@|[?&;][^=]*(pass|pwd|secret|token|properties)[^=]*=",
    re.IGNORECASE,
)


class AddressForm(QWidget):
    """A URI, with fields that read and rewrite its parts. Only the password is kept apart."""

    edited = Signal()

    def __init__(self, uri: str) -> None:
        super().__init__()
        self._before = ""
        self.uri = CodeLine(_EXAMPLE)
        self.user = QLineEdit(placeholderText="none")
        self.password = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.tls = QCheckBox("Use TLS")
        self.authority = QLineEdit(placeholderText="the system's certificates")
        browse = QPushButton("Browse…", autoDefault=False)
        self.authority.setAccessibleName("CA file")
        picker = panel(row(self.authority, browse, grow=self.authority))
        login = row(captioned("User", self.user), captioned("Password", self.password))
        self._authority_box = captioned("CA file", picker)
        self._details = panel(column(login, self.tls, self._authority_box, gap=GAP + 4))
        self.setLayout(column(captioned("URI", self.uri), self._details, gap=GAP + 4))
        self.setFocusProxy(self.uri)
        self.take(uri)

        self.uri.textEdited.connect(self._follow_typing)
        self.uri.editingFinished.connect(self.extract_password)
        self.user.textEdited.connect(self._set_user)
        self.password.textEdited.connect(self.edited)
        self.tls.clicked.connect(self._set_tls)
        self.authority.textEdited.connect(self._set_authority)
        browse.clicked.connect(self._browse)

    @property
    def is_masked(self) -> bool:
        return self.uri.echoMode() == QLineEdit.EchoMode.Password

    def saved_uri(self) -> str:
        """Raises `Error` for one that cannot be used."""
        return split_secrets(_with_scheme(self.uri.text()))[0]

    def take(self, typed: str) -> None:
        """Called before the next repaint, so that a pasted password is never drawn."""
        try:
            uri, password = split_secrets(_with_scheme(typed))
        except Error:
            uri, password = typed, None
        if password:
            self.password.setText(password)
        if password or typed != self.uri.text():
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
        authority = address.option("tlsCAFile")
        is_implied = "srv" in address.scheme or bool(authority)
        self.tls.setChecked(wanted == "true" if wanted else is_implied)
        self._authority_box.setEnabled(self.tls.isChecked())
        for field, text in ((self.user, address.login), (self.authority, authority)):
            if field.text() != text:
                field.setText(text)

    def _show(self, address: Address) -> None:
        self.uri.show_text(address.uri(secret_options=True))
        self._follow_uri()

    def _set_user(self, user: str) -> None:
        self._show(self._address.with_login(user))

    def _set_tls(self, is_on: bool) -> None:
        address = self._address.with_option("ssl", "")
        if not is_on:
            address = address.with_option("tlsCAFile", "")
        is_default = is_on == ("srv" in address.scheme)
        self._show(address.with_option("tls", "" if is_default else str(is_on).lower()))

    def _set_authority(self, path: str) -> None:
        self._show(self._address.with_option("tlsCAFile", path))

    def _browse(self) -> None:
        kinds = "Certificates (*.pem *.crt)"
        file_dialogs.ask_files(
            self, "CA file", kinds, lambda paths: self._set_authority(str(paths[0]))
        )


def _with_scheme(typed: str) -> str:
    return typed if "://" in typed else f"mongodb://{typed.strip()}"
