"""The command line with a URI as DB."""

import json
import secrets
from pathlib import Path

import pytest

from mapfold.core.remote.address import without_secrets
from tests import servers

JOB = """db.orders.mapReduce(
    function () { emit(this.region, this.total); },
    function (region, totals) { return Array.sum(totals); },
    { out: OUT });"""
ROWS = [{"_id": "North", "value": 40}, {"_id": "South", "value": 2.5}]


@pytest.fixture
def uri(mapfold, secured):
    uri = f"{secured}test_{secrets.token_hex(6)}?authSource=admin"
    assert mapfold("import", uri, "orders.csv").err.startswith("imported 3 documents into orders (")
    return uri


def test_export_gives_what_a_workspace_gives(mapfold, uri):
    assert mapfold("export", uri, "orders") == mapfold("export", "shop.mapfold", "orders")
    assert "this database is empty" in mapfold("export", uri, "orders", "--db", "other").err


@pytest.mark.parametrize("out", ["{inline: 1}", "'revenue'"])
def test_run_prints_only_what_was_measured(mapfold, uri, out):
    Path("job.js").write_text(JOB.replace("OUT", out))
    there, here = mapfold("run", uri, "job.js"), mapfold("run", uri, "job.js", "--here")
    for outcome in (there, here):
        assert list(map(json.loads, outcome.out.splitlines())) == ROWS
    assert there.err.startswith("ran on the server in ")
    assert "emitted" not in there.err
    assert here.err.startswith("3 input, 3 emitted")


def test_check_and_translate(mapfold, uri):
    Path("job.js").write_text(JOB.replace("OUT", "{inline: 1}"))
    assert mapfold("check", uri, "job.js").out.startswith("No fault found")
    assert "$group" in mapfold("translate", uri, "job.js").out


def test_the_password_can_stay_off_the_command_line(mapfold, uri, monkeypatch):
    count = ("shell", without_secrets(uri), "--eval", "db.orders.count()")
    assert "ada needs a password: set MAPFOLD_PASSWORD" in mapfold(*count).err
    monkeypatch.setenv("MAPFOLD_PASSWORD", servers.PASSWORD)
    assert mapfold(*count) == (0, "3\n", "")


@pytest.mark.parametrize(
    "line",
    ["URI", "URI orders", "serve URI", "run job.js URI", "export a b URI", "shell a --uri=URI"],
)
def test_a_misplaced_uri_is_not_repeated(mapfold, line):
    uri = f"mongodb://ada:hunter2@127.0.0.1:{servers.free_port()}"
    outcome = mapfold(*line.replace("URI", uri).split())
    assert outcome.status in (1, 2)
    assert "hunter2" not in outcome.err


@pytest.mark.parametrize("place", [[], ["--here"]])
def test_a_run_that_is_not_confirmed_fails(mapfold, secured, uri, place):
    Path("job.js").write_text(JOB.replace("OUT", "{merge: 'revenue'}"))
    with servers.unconfirmed(secured, "mapReduce", "aggregate"):
        outcome = mapfold("run", uri, "job.js", *place)
    assert outcome.status == 1
    assert "not confirmed" in outcome.err
    assert "revenue" in outcome.err
