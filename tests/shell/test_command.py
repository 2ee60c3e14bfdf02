import io
import re
import shutil
import sys
from pathlib import Path

import pytest

from mapfold.cli import main

TRANSCRIPTS = Path(__file__).parent / "transcripts"


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    def run(*arguments, piped=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped)))
        status = main(["shell", "test.mapfold", *map(str, arguments)])
        return status, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return run


def timeless(text):
    return re.sub(r'"timeMillis" : \d+', '"timeMillis" : 0', text)


@pytest.mark.parametrize("name", ["tutorial", "everyday"])
def test_output_reads_as_the_mongo_shells(shell, name):
    status, out, err = shell(piped=(TRANSCRIPTS / f"{name}.js").read_bytes())
    assert (status, err) == (0, "")
    assert timeless(out) == timeless((TRANSCRIPTS / f"{name}.txt").read_text("utf-8"))


def test_shared_jobs_print_their_rows(shell, shared, public):
    shutil.copy(public, "test.mapfold")
    scripts = sorted((shared / "jobs").glob("*.js"))
    assert scripts
    for script in scripts:
        status, out, err = shell(script)
        assert status == 0, err
        expected = script.with_suffix(".expected.jsonl").read_text("utf-8")
        assert out.splitlines() == expected.splitlines(), script.name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_script_prints_only_what_it_says(shell, encoding):
    text = "use shop\r\ndb.c.insert({})\r\nshow collections\r\nprint('café', db, n)\r\n"
    Path("a.js").write_bytes(text.encode(encoding))
    assert shell("a.js", "--eval", "var n = 2") == (0, "c\ncafé shop 2\n", "")


@pytest.mark.parametrize("mistake", ["a.b.c = 2", "if (a) throw 'no'", "db.c.count({$x: 1})"])
def test_an_error_gives_the_line_and_status_1(shell, mistake):
    Path("a.js").write_text(f"const a = 1;\nprint(a);\n{mistake};\nprint(a);")
    status, out, err = shell("a.js")
    assert (status, out) == (1, "1\n")
    assert err.startswith("mapfold: a.js, line 3: ")


def test_quit_chooses_the_status(shell):
    assert shell("--db", "shop", "--eval", "db\nquit(3)\n2") == (3, "shop\n", "")
