import os
import subprocess
import sys

import pymongo
import pytest
from pymongo.errors import OperationFailure

import mapfold
from mapfold.core.commands.request import COMMANDS
from mapfold.core.wire import access, connection
from mapfold.core.wire import server as listening
from mapfold.core.wire.server import WireServer
from tests.wire.peer import Peer, message

MECHANISMS = ["SCRAM-SHA-256", "SCRAM-SHA-1"]
PUBLIC = {"buildInfo", "buildinfo"}
OWN = {
    "backup",
    "prepareMapReduce",
    "compact",
    "validate",
    "undo",
    "forgetUndo",
    "describeUndo",
    "publish",
}


@pytest.mark.parametrize("mechanism", MECHANISMS)
def test_only_the_right_name_and_password_get_in(db, mechanism):
    def insert(user, password):
        options = {"authMechanism": mechanism, "authSource": "shop", "password": password}
        with pymongo.MongoClient("127.0.0.1", server.port, username=user, **options) as client:
            client.test.c.insert_one({})

    with WireServer(db, user="a=b,c", password="pä ss") as server:
        assert server.uri == f"mongodb://a%3Db%2Cc@127.0.0.1:{server.port}/"
        for wrong in [("a=b,c", "pass"), ("other", "pä ss")]:
            with pytest.raises(OperationFailure, match="Authentication failed"):
                insert(*wrong)
        insert("a=b,c", "pä ss")
    assert db.command({"count": "c"})["n"] == 1


def test_no_command_runs_without_the_password(server, db):
    db.command({"insert": "c", "documents": [{}]})
    with Peer(server, log_in=False) as peer:
        first = {"saslStart": 1, "mechanism": MECHANISMS[0], "payload": b"n,,n=mapfold,r=abcdef"}
        assert peer.ask(first)["ok"]
        assert {peer.ask({name: "c"})["code"] for name in COMMANDS.keys() - PUBLIC} == {13}
        for _ in range(2):
            assert peer.ask({"saslContinue": 1, "payload": b""})["code"] == 18
        assert {peer.ask({name: "c"})["code"] for name in COMMANDS.keys() - PUBLIC} == {13}
    assert db.command({"count": "c"})["n"] == 1


def test_what_is_mapfolds_own_is_not_for_clients(server, db):
    assert COMMANDS.keys() - access.COMMANDS == OWN | PUBLIC | {"getMore", "killCursors"}
    db.command({"insert": "c", "documents": [{}, {}]})
    private = db.command({"find": "c", "batchSize": 1})["cursor"]["id"]
    with Peer(server) as peer:
        assert {peer.ask({name: "x"})["code"] for name in OWN} == {59}
        assert peer.ask({"create": "d", "hidden": True})["code"] == 40415
        assert peer.ask({"drop": "c", "$undo": "x"})["code"] == 40415
        assert peer.ask({"getMore": private, "collection": "c"})["code"] == 43


@pytest.mark.parametrize(("log_in", "names"), [(True, ["mapfold"]), (False, [])])
def test_connection_status_names_the_user_only_to_the_user(server, log_in, names):
    with Peer(server, log_in=log_in) as peer:
        users = peer.ask({"connectionStatus": 1})["authInfo"]["authenticatedUsers"]
    assert [each["user"] for each in users] == names


def test_a_stranger_has_little_room_and_time(server, monkeypatch):
    with Peer(server, log_in=False) as peer:
        assert peer.exchange(message({"hello": "x" * 20_000})) is None
    with Peer(server) as known:
        monkeypatch.setattr(connection, "ANONYMOUS_SECONDS", 0.1)
        with Peer(server, log_in=False) as silent:
            assert silent.reply() is None
        assert known.ask({"ping": 1})["ok"]


def test_strangers_make_way_when_the_server_is_full(server, monkeypatch):
    monkeypatch.setattr(listening, "MAX_CONNECTIONS", 1)
    with Peer(server, log_in=False) as stranger, Peer(server) as known:
        assert stranger.reply() is None
        assert known.ask({"ping": 1})["ok"]


def test_an_empty_password_and_a_taken_port_are_refused(server, db):
    with pytest.raises(mapfold.Error, match="cannot be empty"):
        WireServer(db, user="app", password="")
    with pytest.raises(mapfold.Error, match=f"cannot listen on port {server.port}"):
        WireServer(db, port=server.port).start()


def test_the_command_takes_its_password_from_the_environment(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-m", "mapfold", "serve", tmp_path / "a.mapfold", "--user", "app"],
        env=os.environ | {"MAPFOLD_PASSWORD": "sesame"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            uri = process.stdout.readline().strip()
            assert uri.startswith("mongodb://app@127.0.0.1:")
            with pymongo.MongoClient(uri.replace("@", ":sesame@")) as client:
                assert client.list_database_names() == []
        finally:
            process.terminate()
        assert "sesame" not in "".join(process.communicate())
