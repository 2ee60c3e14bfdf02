"""Logging in with certificates, and watching a server's operations."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import keyring
import pymongo
import pytest
from keyring.backends import fail
from PySide6.QtWidgets import QMessageBox

from mapfold.gui.state.server import ConnectionStatus
from tests import servers
from tests.gui.test_connections import MemoryKeyring, choose, connect, pick, words
from tests.gui.user import click, paste, retype, select


@pytest.fixture(autouse=True)
def _no_keyring(monkeypatch):
    monkeypatch.setattr(keyring, "get_keyring", fail.Keyring)


@pytest.fixture(scope="module")
def certified():
    if not (shutil.which("openssl") and shutil.which("mongod")):
        pytest.skip("there is no openssl or no mongod on the PATH")
    with servers.with_certificates() as place:
        yield place


def fill_in(user, host, folder):
    user.choose("File", "New connection")
    form = user.dialog.address
    paste(form.uri, f"{host}/till")
    form.tls.click()
    paste(form.authority, str(folder / "ca.pem"))
    paste(form.key_file, str(folder / "client.pem"))
    retype(user.dialog.name, "Shop")
    return form


def verdict(user):
    user.click("Test")
    return user.dialog.verdict.text()


def test_a_certificate_logs_in_and_its_password_is_asked_for_again(user, certified, tmp_path):
    form = fill_in(user, *certified)
    select(form.mechanism, "Certificate (X.509)")
    assert verdict(user) == "Type the password."
    retype(form.key_password, "wrong")
    assert verdict(user).startswith("wrong password for")
    retype(form.key_password, servers.KEY_PASSWORD)
    assert verdict(user).endswith("found 1 collection.")
    user.click("Connect")
    user.restart()
    for file in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        assert "tlsCertificateKeyFilePassword" not in str(file.read_bytes())
    pick(user, "Shop")
    assert list(user.dialog.fields) == ["key_password"]
    retype(user.dialog.fields["key_password"], servers.KEY_PASSWORD)
    user.click("Connect")
    assert user.window.state.servers.named("Shop").status is ConnectionStatus.OPEN


def test_both_passwords_reach_the_keyring(user, certified, monkeypatch):
    ring = MemoryKeyring()
    monkeypatch.setattr(keyring, "get_keyring", lambda: ring)
    form = fill_in(user, *certified)
    secret = quote(servers.KEY_PASSWORD, safe="")
    paste(form.uri, f"{form.uri.text()}&tlsCertificateKeyFilePassword={secret}")
    assert form.key_password.text() == servers.KEY_PASSWORD
    assert secret not in words(user.dialog) + form.uri.text()
    retype(form.user, servers.USER)
    paste(form.password, servers.PASSWORD)
    select(form.mechanism, "SCRAM-SHA-1")
    assert "refused the login" in verdict(user)
    retype(form.source, "staff")
    user.click("Connect")
    assert set(ring.held.values()) == {servers.PASSWORD, servers.KEY_PASSWORD}
    user.restart()
    pick(user, "Shop")
    assert user.window.state.servers.named("Shop").status is ConnectionStatus.OPEN


def test_an_operation_is_listed_and_killed_only_with_writing_on(user, secured):
    connect(user, secured)
    choose(user, "Shop", "Running operations")
    window = user.dialog

    def answer(caption):
        [box] = [each for each in window.findChildren(QMessageBox) if each.isVisible()]
        click(next(each for each in box.buttons() if each.text() == caption))

    def is_listed():
        window.refresh()
        return window.table.topLevelItemCount()

    with pymongo.MongoClient(secured, appName="<b>till") as client, ThreadPoolExecutor() as pool:
        client.slow.c.insert_one({})
        slow = {"$where": "sleep(20000) || true"}
        run = pool.submit(client.slow.c.find_one, slow)
        user.until(is_listed)
        window.table.setCurrentItem(item := window.table.topLevelItem(0))
        assert [item.text(place) for place in (1, 2, 3)] == ["find", "slow.c", servers.USER]
        assert item.text(4).startswith("<b>till at 127.0.0.1:")
        assert "sleep(20000)" in window.command.toPlainText()
        assert not window.kill_button.isEnabled()
        click(window.bar.switch)
        answer("Allow writing")
        user.until(window.kill_button.isEnabled)
        click(window.kill_button)
        answer("Kill")
        user.until(run.done)
        assert run.exception().code == 11601
        user.until(lambda: not is_listed())
        assert "Nothing is running" in words(window)
        client.drop_database("slow")
