"""What only shows in a process of its own: signals, pipes, terminals and imports."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

COMMAND = [sys.executable, "-m", "mapfold"]
EXPORT = ["export", "shop.mapfold", "orders"]

unix = pytest.mark.skipif(os.name == "nt", reason="needs Unix signals and terminals")


@unix
def test_ctrl_c_stops_an_endless_job(mapfold):
    Path("job.js").write_text(
        "db.orders.mapReduce(function () { for (;;) print('busy'); }, function () {}, 'orders')"
    )
    command = [*COMMAND, "run", "shop.mapfold", "job.js"]
    with subprocess.Popen(command, stderr=PIPE, text=True, start_new_session=True) as process:
        assert process.stderr.readline() == "busy\n"
        os.killpg(process.pid, signal.SIGINT)  # A terminal signals the workers too.
        said = process.stderr.read()
    assert process.returncode == 130
    assert said.endswith("mapfold: stopped\n")
    assert "Traceback" not in said
    assert len(mapfold(*EXPORT).out.splitlines()) == 3


@pytest.fixture
def closed_pipe(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


def write_job(reduce, start=""):
    map_ = f"function () {{ {start} emit(this.region, this.total); }}"
    reduce = f"function (key, values) {{ return {reduce}; }}"
    Path("job.js").write_text(f"db.orders.mapReduce({map_}, {reduce}, {{out: {{inline: 1}}}})")


@pytest.mark.parametrize(
    "line",
    [
        "--help",
        "--version",
        "import --help",
        "import shop.mapfold orders.csv --drop",
        "export shop.mapfold orders",
        "export shop.mapfold orders --format xlsx",
        "run shop.mapfold job.js",
        "check shop.mapfold job.js",
        "translate shop.mapfold job.js",
        "shell shop.mapfold --eval db.orders.find()",
        "serve shop.mapfold",
    ],
)
def test_a_closed_pipe_is_no_error(mapfold, closed_pipe, line):
    write_job("Array.sum(values)")
    result = subprocess.run([*COMMAND, *line.split()], stdout=closed_pipe, stderr=PIPE, timeout=60)
    assert result.returncode == 0
    assert b"pipe" not in result.stderr.lower().replace(b"pipeline", b"")
    assert b"Traceback" not in result.stderr


def test_a_closed_pipe_cuts_no_work_short_and_hides_no_verdict(mapfold, closed_pipe):
    def status(*arguments):
        command = [*COMMAND, *arguments]
        return subprocess.run(command, stdout=closed_pipe, stderr=closed_pipe).returncode

    write_job("values.length", start="print('seen');")
    assert status("run", "shop.mapfold", "job.js", "-o", "rows.jsonl") == 0
    assert len(Path("rows.jsonl").read_text().splitlines()) == 2
    assert status("check", "shop.mapfold", "job.js") == 3
    assert status("export", "shop.mapfold", "absent") == 1
    assert status("shell", "shop.mapfold", "--eval", "print(1); db.orders.insert({})") == 0
    assert len(mapfold(*EXPORT).out.splitlines()) == 4


@unix
def test_a_terminal_shows_the_progress_of_a_long_run(mapfold):
    write_job("0", start="for (var end = Date.now() + 300; Date.now() < end; );")
    screen, terminal = os.openpty()
    command = [*COMMAND, "run", "shop.mapfold", "job.js"]
    rows = subprocess.check_output(command, stderr=terminal)
    shown = os.read(screen, 4000)
    os.close(screen)
    os.close(terminal)
    assert re.search(rb"\r[\w ]+ \d+% *\r", shown)
    assert len(rows.splitlines()) == 2


@unix
def test_a_terminal_gets_a_table(mapfold):
    screen, terminal = os.openpty()
    subprocess.run([*COMMAND, *EXPORT], stdout=terminal, check=True)
    shown = os.read(screen, 1000)
    os.close(screen)
    os.close(terminal)
    assert shown.startswith(b"_id  region  total")


def test_stdout_is_utf_8_in_any_locale(mapfold):
    Path("names.csv").write_text("_id\nZoë\n", "utf-8")
    mapfold("import", "shop.mapfold", "names.csv")
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    output = subprocess.check_output([*COMMAND, "export", "shop.mapfold", "names"], env=environment)
    assert output == '{"_id":"Zoë"}\n'.encode()


def test_stderr_is_utf_8_in_any_locale(mapfold):
    command = [*COMMAND, "export", "shop.mapfold", "名前"]
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    assert "名前".encode() in subprocess.run(command, env=environment, stderr=PIPE).stderr


def test_import_expands_wildcards(mapfold):
    Path("[2024]").mkdir()
    for name in ("b.csv", "a.csv", "c.txt"):
        Path("[2024]", name).write_text(f"_id\n{name}\n")
    mapfold("import", "shop.mapfold", "[2024]/*.csv", "-c", "all")
    assert mapfold("export", "shop.mapfold", "all").out == '{"_id":"a.csv"}\n{"_id":"b.csv"}\n'
    assert "there is no file ?.tsv" in mapfold("import", "shop.mapfold", "?.tsv").err


def test_commands_do_not_load_qt(mapfold):
    command = [sys.executable, "-X", "importtime", "-m", "mapfold", *EXPORT]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "bson" in imports
    assert "PySide6" not in imports
