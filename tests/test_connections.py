import os
import subprocess
import sys
from dataclasses import replace
from unittest import mock
from urllib.parse import quote

import keyring.core
import pytest
from hypothesis import given
from hypothesis import strategies as st
from keyring.backend import KeyringBackend
from keyring.backends import Windows, fail, null
from keyring.errors import KeyringLocked

from mapfold import Error
from mapfold.core.connections import Connection, Passwords, Secrets, split_secrets
from mapfold.core.workspace import Workspace

SHOP = Connection("Shop", "mongodb://ann@db.invalid/?tls=true", "#3366cc")
HUNTER = Secrets("hunter2")


class MemoryKeyring(KeyringBackend):
    priority = 1

    def __init__(self):
        self.entries = {}
        self.is_locked = False

    def unlocked(self):
        if self.is_locked:
            raise KeyringLocked
        return self.entries

    def get_password(self, service, username):
        return self.unlocked().get((service, username))

    def set_password(self, service, username, password):
        self.unlocked()[service, username] = password

    def delete_password(self, service, username):
        del self.unlocked()[service, username]


@pytest.fixture(autouse=True)
def ring(monkeypatch):
    monkeypatch.setattr(keyring.core, "_keyring_backend", backend := MemoryKeyring())
    return backend


@pytest.mark.parametrize(
    ("typed", "kept", "password"),
    [
        ("h", "h/", None),
        ("ann@h:1,[::1]:2/shop", "ann@h:1,[::1]:2/shop", None),
        ("ann:@h", "ann@h/", None),
        ("ann:p%40ss%C3%A9@h/?tls=true", "ann@h/?tls=true", "p@ssé"),
        ("ann:p@ss:w/rd@h/shop", "ann@h/shop", "p@ss:w/rd"),
        ("ann:12/34@h", "ann@h/", "12/34"),
        ("ann:12?4@h?w=1", "ann@h/?w=1", "12?4"),
        ("ann:100%@h", "ann@h/", "100%"),
        ("ann@corp.invalid:pw@h", "ann%40corp.invalid@h/", "pw"),
        ("%2Ftmp%2Fm.sock", "%2Ftmp%2Fm.sock/", None),
    ],
)
@pytest.mark.parametrize("scheme", ["mongodb://", "mongodb+srv://"])
def test_the_password_is_split_from_the_uri(scheme, typed, kept, password):
    assert split_secrets(f" {scheme}{typed}\n") == (scheme + kept, Secrets(password or ""))


@given(st.text("a1@:/?&#,[] é", min_size=1), st.booleans())
def test_any_password_comes_out_whole(password, is_escaped):
    typed = quote(password, safe="") if is_escaped else password
    place = "@h:1/shop?tls=true"
    assert split_secrets(f"mongodb://ann:{typed}{place}") == (
        f"mongodb://ann{place}",
        Secrets(password),
    )


@pytest.mark.parametrize(
    "uri",
    [
        "mongodb://h:1/?tls=true;TLSCERTIFICATEKEYFILEPASSWORD=hunter2@x",
        "mongodb://h/?proxy%50assword=hunter2",
        "mongodb://h/?authMechanismProperties=SERVICE_NAME:a,AWS_SESSION_TOKEN%3Ahunter2",
        "mongodb://ann:hunter2@h/?appName=ann@home",
        "mongodb://ann:hunter2",
        "mongodb://ann:hunter2@",
        "mongodb://:hunter2@h",
        "ann:hunter2@h",
    ],
)
def test_other_secrets_are_refused_without_being_shown(uri):
    with pytest.raises(Error) as raised:
        split_secrets(uri)
    assert "hunter2" not in repr(raised.value)
    assert "hunter2" not in repr(Connection("a", uri, ""))


def test_a_key_files_password_is_a_secret_like_the_users(ring, tmp_path):
    key = tmp_path / "key.pem"
    key.write_text("-----BEGIN ENCRYPTED PRIVATE KEY-----")
    bare = f"{SHOP.uri}&tlsCertificateKeyFile={quote(str(key))}"
    uri, secrets = split_secrets(f"{bare}&tlsCertificateKeyFilePassword=a%26b")
    assert (uri, secrets, repr(secrets)) == (bare, Secrets(key_password="a&b"), "Secrets()")
    shop = replace(SHOP, uri=uri)
    Passwords().keep(shop, secrets)
    assert Passwords().get(shop) is None
    assert Passwords().get(shop, HUNTER) == Secrets("hunter2", "a&b")
    Passwords().forget(shop)
    assert ring.entries == {}


def test_a_connection_holds_no_password():
    assert replace(SHOP, uri="mongodb://ann:hunter2@h").uri == "mongodb://ann@h/"


@pytest.mark.parametrize(
    ("uri", "is_needed"),
    [
        ("h", False),
        ("ann@h", True),
        ("ann@h/?authMechanism=PLAIN", True),
        ("CN%3Dann@h/?authMechanism=MONGODB-X509", False),
        ("ann@h/?authMechanism=GSSAPI&authMechanismProperties=SERVICE_NAME:db", False),
    ],
)
def test_only_some_logins_need_a_password(uri, is_needed):
    assert replace(SHOP, uri=f"mongodb://{uri}").needed_secrets == ["password"] * is_needed


def test_a_password_outlasts_a_launch_and_a_new_name_until_forgotten(ring):
    Passwords().keep(SHOP, HUNTER)
    later = Passwords()
    assert later.get(replace(SHOP, name="Other", is_writable=True)) == HUNTER
    later.forget(SHOP)
    later.forget(SHOP)
    assert (later.get(SHOP), ring.entries, later.is_durable) == (None, {}, True)


@pytest.mark.parametrize(
    "uri",
    [
        "mongodb://ann@other.invalid/?tls=true",
        "mongodb://ann@db.invalid,other.invalid/?tls=true",
        "mongodb://bob@db.invalid/?tls=true",
        "mongodb+srv://ann@db.invalid/?tls=true",
        "mongodb://ann@db.invalid/",
        "mongodb://ann@db.invalid/?tls=true&tlsInsecure=true",
        "mongodb://ann@db.invalid/?tls=true&authMechanism=PLAIN",
    ],
)
def test_a_password_goes_only_where_and_how_it_was_meant_to(uri):
    passwords = Passwords()
    passwords.keep(SHOP, HUNTER)
    assert passwords.get(replace(SHOP, uri=uri)) is None


@pytest.mark.parametrize("backend", [fail.Keyring, null.Keyring, None])
def test_an_absent_or_locked_keyring_leaves_passwords_in_memory(ring, backend):
    ring.is_locked = True
    keyring.set_keyring(backend() if backend else ring)
    passwords = Passwords()
    assert passwords.get(SHOP) is None
    passwords.keep(SHOP, HUNTER)
    assert (passwords.get(SHOP), passwords.is_durable) == (HUNTER, False)
    assert Passwords().get(SHOP) is None
    passwords.forget(SHOP)
    assert passwords.get(SHOP) is None


@pytest.mark.skipif(os.name != "nt", reason="needs Windows' Credential Manager")
def test_a_password_that_windows_refuses_stays_in_memory():
    keyring.set_keyring(Windows.WinVaultKeyring())
    passwords = Passwords()
    with mock.patch.object(
        Windows.win32cred, "CredRead", side_effect=Windows.pywintypes.error(1312, "CredRead", "")
    ):
        passwords.keep(SHOP, HUNTER)
    assert (passwords.get(SHOP), passwords.is_durable) == (HUNTER, False)


def test_a_workspace_keeps_connections(tmp_path):
    archive = replace(SHOP, name="archive", is_writable=True)
    with Workspace(tmp_path / "w.mapfold") as workspace:
        workspace.save_connection(SHOP)
        workspace.save_connection(replace(SHOP, name="old"))
        workspace.save_connection(archive, replacing="old")
        for replacing in (None, "archive"):
            with pytest.raises(Error, match="already a connection named Shop"):
                workspace.save_connection(SHOP, replacing)
        with pytest.raises(Error, match="needs a name"):
            workspace.save_connection(replace(SHOP, name=" "))
    with Workspace(tmp_path / "w.mapfold") as workspace:
        assert list(workspace.connections().items()) == [("archive", archive), ("Shop", SHOP)]
        workspace.delete_connection("Shop")
        assert list(workspace.connections()) == ["archive"]


def test_loading_the_module_loads_neither_driver_nor_keyring():
    code = "import sys, mapfold.core.connections; print({'pymongo', 'keyring'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
