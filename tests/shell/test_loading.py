"""What `load`, `connect` and `Mongo` may reach."""

from contextlib import closing

import pytest

from mapfold import Error
from mapfold.core.remote.database import RemoteDatabase
from mapfold.core.shell.session import Shell
from mapfold.core.watch import Watch


def printed(database, text, **options):
    lines = []
    with closing(Shell(database, **options)) as shell:
        shell.run_script(text, Watch(log=lines.append))
    return lines


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "jobs" / "lib").mkdir(parents=True)
    (tmp_path / "jobs" / "lib" / "a.js").write_text("'use strict';\nconst twice = n * 2;")
    for name in ("outside.js", "jobs/notes.txt"):
        (tmp_path / name).write_text("print('read')")
    return tmp_path / "jobs"


def test_a_script_and_the_file_that_it_loads_share_their_names(db, folder):
    assert printed(db, r"let n = 2; load('lib\\a.js'); print(twice)", folder=folder) == ["4"]


@pytest.mark.parametrize("name", ["../outside.js", "lib/../../outside.js", "notes.txt", "lib"])
def test_nothing_else_is_loaded(db, folder, name):
    with pytest.raises(Error, match="files in or below"):
        printed(db, f"load('{name}')", folder=folder)


@pytest.mark.parametrize(
    "code",
    [
        *("connect('shop')", "connect('127.0.0.1/shop')", "Mongo('localhost').getDB('shop')"),
        *("connect('mongodb://localhost:27017/shop?w=1')", "new Mongo().getDB('shop')"),
    ],
)
def test_a_workspace_stands_in_for_the_local_server(db, code):
    printed(db, f"{code}.c.insert({{}})")
    assert db.command({"count": "c", "$db": "shop"})["n"] == 1


@pytest.mark.parametrize("address", ["localhost:27018/shop", "mongodb://ada:hunter2@db.invalid/a"])
def test_another_server_is_refused(db, address):
    with pytest.raises(Error, match="run it on that server") as caught:
        printed(db, f"connect('{address}')")
    assert "hunter2" not in caught.value.message


def test_a_server_answers_only_to_its_own_address(mongod):
    with RemoteDatabase(mongod) as server:
        assert printed(server.use("a"), f"print(connect('{mongod}b').stats().db)") == ["b"]
        with pytest.raises(Error, match="connecting a script to localhost:27017"):
            printed(server, "new Mongo()")
