"""Reaching a server, losing it, and keeping its password out of every message."""

import logging
import shutil
import ssl
import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor

import psutil
import pymongo
import pytest

import mapfold
from mapfold.core.remote.address import without_secrets
from mapfold.core.remote.database import RemoteDatabase
from tests import servers
from tests.remote.test_server import ENDLESS, eventually, operations

HASTY = "serverSelectionTimeoutMS=500&connectTimeoutMS=500&heartbeatFrequencyMS=500"


def refusal(uri, **options):
    with pytest.raises(mapfold.Error) as raised, RemoteDatabase(uri, **options) as db:
        db.command({"count": "c"})
    return raised.value


def everything_in(error):
    return "".join([repr(error), *traceback.format_exception(error)])


@pytest.mark.parametrize(
    "rest",
    [
        "ada:sec@ret@127.0.0.1:PORT",
        "ada:sec/ret@127.0.0.1:PORT",
        "ada:12/?sec=ret@127.0.0.1:PORT",
        "ada:sec%ret@127.0.0.1:PORT",
        "ada:secret",
        "ada:secret@",
        "ada:secret@127.0.0.1:99999",
        "ada:secret@127.0.0.1:PORT/?tls=ture",
        "ada:secret@127.0.0.1:PORT/?tsl=true",
        "ada:secret@127.0.0.1:PORT/?tlsCAFile=absent.pem",
        "ada:secret@127.0.0.1:PORT/?tlsCertificateKeyFilePassword=a&sec=ret",
        "127.0.0.1:PORT/?tlsCertificateKeyFilePassword=sec@ret",
        "127.0.0.1:PORT/?authMechanismProperties=AWS_SESSION_TOKEN:secret,secret",
    ],
)
def test_a_bad_uri_is_refused_without_its_secrets(rest):
    uri = "mongodb://" + rest.replace("PORT", str(servers.free_port()))
    error = refusal(uri)
    assert error.code in (9, 72)
    shown = repr(error) + without_secrets(uri)
    assert "sec" not in shown
    assert "ret" not in shown
    assert "secret" not in everything_in(error).replace("without_its_secrets", "")


def test_a_uri_keeps_all_but_its_secrets():
    uri = "mongodb://ada:a%40b@[::1]:1,127.0.0.1/shop?tls=true&tlsCertificateKeyFilePassword=c"
    assert without_secrets(uri) == "mongodb://ada@[::1]:1,127.0.0.1/shop?tls=true"
    with mapfold.open(uri) as db:
        assert repr(db) == f"RemoteDatabase({without_secrets(uri)!r})"
        assert (db.default_database, db.use("a").adding({}).default_database) == ("shop", "a")


def test_passwords(secured, caplog):
    caplog.set_level(logging.DEBUG)
    bare = without_secrets(secured)
    with RemoteDatabase(bare, password=servers.PASSWORD) as db:
        assert db.command({"count": "absent"}) == {"n": 0, "ok": 1.0}
    error = refusal(bare.replace("@", ":hunter2@"))
    assert error.code == 18
    assert "refused the login" in error.message
    assert "hunter2" not in repr(error) + caplog.text
    assert servers.PASSWORD not in caplog.text
    assert "needs a password" in refusal(bare).message
    assert refusal(bare.replace("ada@", "")).code == 13


def test_a_closed_port():
    host = f"127.0.0.1:{servers.free_port()}"
    error = refusal(f"mongodb://ada:secret@{host}/?{HASTY}")
    assert (error.code, error.message) == (
        6,
        f"cannot reach {host}: nothing is listening on that port",
    )


def test_stop_does_not_wait_for_a_connection():
    with mapfold.open(f"mongodb://127.0.0.1:{servers.free_port()}") as db:
        with pytest.raises(mapfold.Error) as raised:
            db.command({"ping": 1}, mapfold.Watch().within(50))
        assert raised.value.code == 50


def test_tls(secured, tmp_path, monkeypatch):
    if not shutil.which("openssl"):
        pytest.skip("there is no openssl on the PATH")
    key, certificate, both = (tmp_path / name for name in ("key.pem", "ca.pem", "both.pem"))
    subject = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    make = f"openssl req -x509 -newkey rsa:2048 -nodes {subject}"
    subprocess.run(
        [*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    both.write_text(key.read_text() + certificate.read_text())
    options = [
        "--tlsMode",
        "preferTLS",
        "--tlsCertificateKeyFile",
        both,
        "--tlsCAFile",
        certificate,
    ]
    with servers.mongod(*options, "--tlsAllowConnectionsWithoutCertificates") as uri:
        with mapfold.open(f"{uri}?tls=true&tlsCAFile={certificate}") as db:
            assert db.command({"serverStatus": 1})["transportSecurity"]["1.3"] > 0
        error = refusal(f"{uri}?tls=true&{HASTY}")
        if sys.platform != "win32":  # As on macOS, where Python's OpenSSL has no certificates.
            none = ssl.get_default_verify_paths()._replace(cafile=None, capath=None)
            monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: none)
            monkeypatch.setattr("certifi.where", lambda: str(certificate))
            monkeypatch.setenv("SSL_CERT_FILE", "")  # So that it is put back.
            monkeypatch.delenv("SSL_CERT_FILE")
            with mapfold.open(f"{uri}?tls=true") as db:
                assert db.command({"ping": 1})["ok"]
    assert error.code == 141
    assert "certificate verify failed" in error.message
    assert refusal(f"{secured}?tls=true&{HASTY}").code == 141


def test_a_server_that_freezes_and_then_dies(secured):
    with (
        servers.process() as (uri, process),
        pymongo.MongoClient(uri) as client,
        mapfold.open(f"{uri}?{HASTY.replace('=500', '=1000', 2)}") as db,
        ThreadPoolExecutor() as pool,
    ):
        server = psutil.Process(process.pid)
        client.test.c.insert_one({})
        run = pool.submit(db.command, ENDLESS)
        eventually(lambda: operations(client, db))
        server.suspend()
        try:
            assert run.exception(20).code == 9001
        finally:
            server.resume()
        eventually(lambda: not operations(client, db))
        run = pool.submit(db.command, ENDLESS)
        eventually(lambda: operations(client, db))
        client.close()
        server.kill()
        assert run.exception(20).message.endswith("was lost before the server answered")


def test_a_wrong_password_is_named_to_every_waiting_command(secured):
    def code(_):
        with pytest.raises(mapfold.Error) as raised:
            db.command({"count": "c"})
        return raised.value.code

    with RemoteDatabase(secured, password="wrong") as db, ThreadPoolExecutor(16) as threads:
        assert set(threads.map(code, range(32))) == {18}
