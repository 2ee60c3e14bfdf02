"""Commands that wait for a JavaScript worker, and logins that wait after wrong passwords."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import pymongo
import pytest
from pymongo.errors import OperationFailure

import mapfold
from mapfold.core.wire import throttle
from tests.wire.peer import MAP, REDUCE, Peer, eventually, message

JOB = {"mapReduce": "c", "map": MAP, "reduce": REDUCE, "out": {"inline": 1}}
FUNCTION = {"$function": {"body": "() => true", "args": [], "lang": "js"}}


def queued(server):
    return len(server._service.jobs._queue)


def test_commands_with_javascript_wait_for_a_place(server, db):
    server._service.jobs._queue.places = 1
    db.command({"insert": "c", "documents": [{"k": 1}, {"k": 1}, {"k": 1}]})
    with Peer(server) as peer, ExitStack() as first:
        cursor = peer.ask({"find": "c", "filter": {"$where": "true"}, "batchSize": 1})["cursor"]
        endless = first.enter_context(Peer(server))
        endless.socket.sendall(message(JOB | {"map": "function () { for (;;); }"}))
        eventually(lambda: queued(server) == 1)
        for command in [
            JOB,
            {"explain": JOB},
            {"group": {"ns": "c", "key": {}, "initial": {}, "$reduce": "function () {}"}},
            {"count": "c", "query": {"$or": [{"$where": "true"}]}},
            {"delete": "c", "deletes": [{"q": {"$expr": FUNCTION}, "limit": 0}]},
            {"getMore": cursor["id"], "collection": "c"},
        ]:
            assert peer.ask(command | {"maxTimeMS": 20})["code"] == 50
        assert peer.ask({"count": "c"})["n"] == 3

        with Peer(server) as impatient:
            impatient.socket.sendall(message(JOB | {"out": "never"}))
            eventually(lambda: queued(server) == 2)
        eventually(lambda: queued(server) == 1)

        peer.socket.sendall(message(JOB))
        eventually(lambda: queued(server) == 2)
        first.close()
        assert peer.reply()["results"] == [{"_id": 1, "value": 3}]
    assert db.command({"count": "never"})["n"] == 0


@pytest.fixture
def clock(monkeypatch):
    """The throttle's time, which passes only when the test says so."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now, sleep=time.sleep)
    monkeypatch.setattr(throttle, "time", clock)
    monkeypatch.setattr(throttle, "POLL_SECONDS", 0.002)
    return clock


def test_the_pause_doubles_up_to_a_limit_and_is_forgotten(clock):
    gate, pauses = throttle.LoginThrottle(), []
    for rest in [0] * 7 + [61]:
        clock.now += rest
        with gate.turn(mapfold.Watch()):
            pass  # A right password does not shorten the next pause.
        with suppress(ValueError), gate.turn(mapfold.Watch()):
            raise ValueError
        pauses.append(gate._resumes_at - clock.now)
        clock.now = gate._resumes_at
    assert pauses == pytest.approx([0.1, 0.2, 0.4, 0.8, 1.6, 2, 2, 0.1])


def test_parallel_guesses_and_the_user_wait_their_turn(server, clock):
    gate, failures = server._service.account.throttle, []

    def guess():
        options = {"username": "mapfold", "password": "wrong", "authMechanism": "SCRAM-SHA-256"}
        with pymongo.MongoClient("127.0.0.1", server.port, **options) as client:
            with pytest.raises(OperationFailure, match="Authentication failed"):
                client.test.command("ping")
            failures.append(threading.get_ident())

    def log_in():
        with Peer(server) as peer:
            return peer.ask({"count": "c"})["ok"]

    guess()
    with ThreadPoolExecutor(7) as pool:
        try:
            guesses = [pool.submit(guess) for _ in range(6)]
            eventually(lambda: len(gate._queue) == 6)
            user = pool.submit(log_in)
            eventually(lambda: len(gate._queue) == 7)
            assert len(failures) == 1
            clock.now += 2
            eventually(lambda: len(failures) == 2)
            assert len(gate._queue) == 6
        finally:
            clock.monotonic = lambda: setattr(clock, "now", clock.now + 2) or clock.now
    assert [each.exception() for each in guesses] == [None] * 6
    assert user.result()
