"""Passwords reach no history, no message and no file's name."""

from pathlib import Path

import pytest

import mapfold as package
from mapfold.core.credentials import has_credentials, resembles_uri, without_credentials
from mapfold.core.workspace import Workspace

SECRET_INPUTS = [
    "db.auth(\n'ada',\n'x')",
    "db['auth']('ada', 'x')",
    "db.createUser({\n  user: 'ada',\n  pwd: 'x'\n})",
    "db.copyDatabase('a', 'b', 'host', 'ada', 'x')",
    "db.users.insert({password: 'x'})",
    'db.users.insert({"Password":\n"x"})',
    "db.users.insert({password: 123456})",
    "db.users.update({}, {$set: {'login.passwordHash': hex_md5('x')}})",
    "db.users.find({password: {$in: ['x']}})",
    "db.users.find('this.passwd == \"x\"')",
    "db.settings.insert({name: 'password', value: 'x'})",
    "var pwd = 'x'",
    "const DB_PASS = `x`",
    "adminPw = 'x'",
    "user['password'] = 'x'",
    "user.setPassword('x')",
    "c = {apiKey: 'x'}",
    "c = {client_secret: 'x'}",
    "c = {token: 'x'}",
    "c = {pin: 1234}",
    "new Mongo('mongodb://ada:x@host')",
    "uri = 'mongodb+srv://ada:/x y@host'",
    "uri = 'mongodb:/ada:x@host'",
    "uri = 'ada:x@host'",
    "uri = 'mongodb://host/?tlsCertificateKeyFilePassword=x'",
    "mongo -u ada -p x",
    'db.auth "ada", "x"',
    "db.Auth('ada', 'x')",
    "auth('ada', 'x')",
    "db.auht('ada', 'x')",
    "db.auth.call(db, 'ada', 'x')",
    "u = 'mongodb://ada:' +\n'x@host/db'",
    "'x@host/db'",
    "db.auth(\n\n",
    "'ada','x')",
    "name, 'x')",
]
PLAIN_INPUTS = [
    "db.auth",
    "db.auth.find({kind: 'auth', author: 'Ada'})",
    "db.users.find({passwordResets: {$gt: 5}})",
    "db.getSiblingDB('shop').orders.distinct('a', {b: 'c'})",
    "'a,b'.split(',')",
    "db.users.find({}, {password: 0})",
    "db.users.find({password: {$exists: false}})",
    "db.users.update({}, {$unset: {password: ''}})",
    "db.users.distinct('password')",
    "db.flights.find({passengers: 200, passport: 'x', bypass: 'x', secretary: 'Ada'})",
    "db.exams.find({pass: true})",
    "var token = words[i]",
    "db.users.find({email:'ada@example.com'})",
    "db.users.find({email:/.*@example/})",
    "db.pages.find({url: 'http://host:8080/a', by: 'ada@example.com'})",
    "connect('mongodb://ada@host:27017/shop')",
]
MISTYPED = [
    "mongodb:/ada:hunter2@127.0.0.1:1/t",
    "mongodb:ada:hunter2@127.0.0.1:1",
    "mongodb//ada:hunter2@127.0.0.1:1",
    "mongodb;//ada:hunter2@127.0.0.1:1",
    "mongodb:\\\\ada:hunter2@127.0.0.1:1",
    "mongdb://ada:hunter2@127.0.0.1:1",
    "mongodb:/ada:hunter2",
    "//ada:hunter2@127.0.0.1:1",
    "ada:hunter2@127.0.0.1:1",
    "ada:hunter2/x@127.0.0.1:1/t",
    "127.0.0.1:1/t?tlsCertificateKeyFilePassword=hunter2",
    "mongodb://ada;hunter2@127.0.0.1:1",
    "mongodb://127.0.0.1:1/t&tlsCertificateKeyFilePassword=hunter2",
    "mongodb://127.0.0.1:1/?authMechanism=PLAIN?tlsCertificateKeyFilePassword=hunter2",
]


def test_inputs_with_secrets_are_told_from_others():
    assert list(filter(has_credentials, SECRET_INPUTS + PLAIN_INPUTS)) == SECRET_INPUTS


def test_a_login_takes_out_the_variables_that_it_used():
    inputs = ["var p = 'x'", "login = {a: 'x'}", "n = 'p'", "db.auth(login.a, p)", "p = 'later'"]
    assert without_credentials(inputs) == ["n = 'p'", "p = 'later'"]


@pytest.mark.parametrize(
    "inputs",
    [
        ["cfg = {}", "cfg.p = 'x'", "cfg['q'] += 'x'", "db.auth('ada', cfg.p)"],
        ["a = 'x'", "b = [a]", "p = b[0]", "db.auth('ada', p)"],
        ["n = 1234", "db.users.find({country: country, password: hex_md5(n), town: town})"],
    ],
)
def test_only_what_leads_to_a_password_is_taken_out(inputs):
    innocent = ["db = db.getSiblingDB('admin')", "var country = 'FR'", "town = 'Lyon'"]
    assert without_credentials(innocent + inputs) == innocent


def test_a_workspace_drops_them_too(tmp_path):
    with Workspace(tmp_path / "a.mapfold") as workspace:
        for text in ["p = 'x'", *SECRET_INPUTS, "db.auth('ada', p)", *PLAIN_INPUTS]:
            workspace.record_input(text)
        assert workspace.inputs() == PLAIN_INPUTS


def test_a_workspaces_history_can_be_cleared(mapfold):
    with Workspace("shop.mapfold") as workspace:
        workspace.record_input("signIn('hunter2')")
    assert b"hunter2" in Path("shop.mapfold").read_bytes()
    assert mapfold("clear-history", "shop.mapfold").status == 0
    assert b"hunter2" not in Path("shop.mapfold").read_bytes()
    assert "North" in mapfold("export", "shop.mapfold", "orders").out
    assert mapfold("clear-history", "absent.mapfold").status == 1
    assert not Path("absent.mapfold").exists()


def test_a_mistyped_uri_is_not_repeated_or_made_a_file(mapfold):
    before = set(Path().iterdir())
    lines = [
        *("URI", "URI orders", "export URI orders", "import URI orders.csv", "serve URI"),
        *("shell URI --eval 1", "run shop.mapfold URI", "import shop.mapfold URI"),
        *("export shop.mapfold orders -o URI", "export shop.mapfold orders URI", "--uri URI"),
        "clear-history URI",
    ]
    for uri in MISTYPED:
        for line in lines:
            status, *said = mapfold(*(uri if word == "URI" else word for word in line.split()))
            assert status in (1, 2), (line, uri)
            assert "hunter2" not in repr(said)
        for name in (uri, Path(uri)):
            with pytest.raises(package.Error) as refusal:
                package.open(name)
            assert "hunter2" not in repr(refusal.value)
    assert set(Path().iterdir()) == before


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("export shop.mapfold orders --password hunter2", "MAPFOLD_PASSWORD"),
        ("export shop.mapfold orders --password=hunter2", "MAPFOLD_PASSWORD"),
        ("shell shop.mapfold -u ada -p hunter2", "MAPFOLD_PASSWORD"),
        ("shell shop.mapfold -phunter2", "MAPFOLD_PASSWORD"),
        ("serve shop.mapfold --p hunter2", "MAPFOLD_PASSWORD"),
        ("--pass hunter2 export shop.mapfold orders", "MAPFOLD_PASSWORD"),
        ("--secret hunter2 export shop.mapfold orders", "unrecognized arguments: --secret"),
        ("export shop.mapfold orders --pasword=hunter2", "unrecognized arguments: --pasword"),
        ("export shop.mapfold orders ada hunter2", "2 arguments too many"),
        ("export shop.mapfold ada:hunter2@127.0.0.1:1", "a URI can only be DB"),
        ("export shop.mapfold orders --format ada:hunter2@host", "invalid choice"),
        ("export ada:hunter2@host orders", "mongodb://USER@HOST:PORT/DATABASE"),
    ],
)
def test_a_password_in_the_wrong_place_is_not_repeated(mapfold, line, advice):
    status, _, said = mapfold(*line.split())
    assert status == 2
    assert advice in said
    assert "hunter2" not in said


def test_odd_names_of_files_are_no_uris(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["ada@home", "mongodb.mapfold", "at 12:30@home.mapfold", tmp_path / "a@b" / "c"]
    assert not any(map(resembles_uri, names))
