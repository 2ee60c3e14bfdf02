"""What only shows in a process of its own: signals, pipes, terminals and imports."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

COMMAND = [sys.executable, "-m", "mapfold"]
EXPORT = ["export", "shop.mapfold", "orders"]

unix = pytest.mark.skipif(os.name == "nt", reason="needs Unix signals, pipes and terminals")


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


@unix
def test_a_closed_pipe_ends_quietly(mapfold):
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run([*COMMAND, *EXPORT], stdout=writing, stderr=PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (0, b"")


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


def test_commands_do_not_load_qt(mapfold):
    command = [sys.executable, "-X", "importtime", "-m", "mapfold", *EXPORT]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "bson" in imports
    assert "PySide6" not in imports
