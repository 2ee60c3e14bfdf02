"""The shell's prompt, in a pseudo-terminal, and its history's file."""

import os
import select
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from mapfold.cli import history as module
from mapfold.cli.history import InputHistory

unix = pytest.mark.skipif(os.name == "nt", reason="needs Unix terminals and permissions")
UP, LEFT, CTRL_C, CTRL_D = "\x1b[A", "\x1b[D", "\x03", "\x04"
READY = "\x1b[?2004h"  # Bracketed paste is turned on for each input.


@pytest.fixture
def path(tmp_path):
    return tmp_path / ".mapfold_history"


@contextmanager
def prompt(home, *, size):
    """Gives the process, and a function that types and then waits for each of some texts."""
    import termios

    keyboard, terminal = os.openpty()
    termios.tcsetwinsize(terminal, size)
    command = [sys.executable, "-m", "mapfold", "shell", str(home / "test.mapfold")]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    environment = {**os.environ, "HOME": str(home), "TERM": "xterm"}

    def type_(keys, *awaited):
        os.write(keyboard, keys.encode())
        screen, start = b"", 0
        for text in awaited:
            while (found := screen.find(text.encode(), start)) < 0:
                assert select.select([keyboard], [], [], 30)[0], screen
                screen += os.read(keyboard, 10_000)
            start = found
        return screen.decode()

    with subprocess.Popen(command, env=environment, **streams) as process:
        os.close(terminal)
        try:
            yield process, type_
        finally:
            process.kill()
            os.close(keyboard)


@unix
def test_a_program_gets_plain_prompts_with_completion_and_history(tmp_path, path):
    with prompt(tmp_path, size=(0, 0)) as (process, type_):
        assert "\x1b" not in type_("", "> ")
        assert type_("db.pens.insert({\n", "... ") == "db.pens.insert({\r\n... "
        type_("a: 1})\n", '"nInserted" : 1 })\r\n> ')
        type_("db.createUser({\nuser: 'ada',\npwd: 'hunter2'})\n", "hunter2", "\r\n> ")
        type_(UP + "\n", '"nInserted" : 1 })\r\n> ')
        type_("db.pe\t.count() + 41\x7f0\n", "42\r\n> ")
        type_("f(\n\n\n", "line", "\r\n> ")
        process.send_signal(signal.SIGHUP)
        assert process.wait(30) == 130
    insert = "db.pens.insert({\na: 1})"
    assert InputHistory(path).get_strings() == [insert, "db.pens.count() + 40", "f("]


@unix
def test_a_person_edits_whole_inputs_and_clears_the_history(tmp_path, path):
    path.write_text("#\n+[20,\n+ 3].join('')\n")
    with prompt(tmp_path, size=(24, 80)) as (process, type_):
        type_("", READY)
        type_(UP + UP + LEFT + "7\r", "2073", READY)
        type_("abandoned" + CTRL_C, READY)
        type_("db.c.insert\t", "insertMany", "insertOne")
        type_("\t\t\r([{}])\r", "insertedIds", READY)
        type_("var n = 60\x1b\rn + 6\r", "66", READY)
        assert InputHistory(path).get_strings()[1:] == [
            "[207,\n 3].join('')",
            "db.c.insertMany([{}])",
            "var n = 60\nn + 6",
        ]
        type_("clear history\r", "The history is empty.", READY)
        type_(UP + "40 + 2\r", "42", READY)
        type_(CTRL_D, "\x1b[?2004l")
        assert process.wait(30) == 0
    assert InputHistory(path).get_strings() == ["40 + 2"]


RELEASED = """\
use shop
  user: "ada",
  pwd: "hunter2",
})
  "ada",
  "hunter2"
name, 'hunter2')
db.users.insert({password: "hunter2"})
  "region": "North",
+1
db.orders.find({name: "Zoë"})
"""


def test_of_the_releases_lines_only_calls_without_secrets_stay(path):
    path.write_text(RELEASED + 'db.auth\\040"ada",\\040"hunter2"\n', "utf-8")
    for _ in range(2):
        assert InputHistory(path).get_strings() == ['db.orders.find({name: "Zoë"})']
        assert "hunter2" not in path.read_text("utf-8")


def test_two_shells_keep_the_latest_inputs_of_both(path, monkeypatch):
    monkeypatch.setattr(module, "KEPT_INPUTS", 3)
    first, second = InputHistory(path), InputHistory(path)
    for text in ["oldest", "a\n\n#\n+b", "p = 'hunter2'"]:
        first.append_string(text)
    second.append_string("1 + 1")
    first.append_string("db.auth('ada', p)")
    assert "hunter2" not in path.read_text() + repr(first.get_strings())
    second.append_string("last")
    assert InputHistory(path).get_strings() == ["a\n\n#\n+b", "1 + 1", "last"]


@unix
def test_only_its_owner_can_read_the_file(path):
    InputHistory(path)
    assert path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o644)
    InputHistory(path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_the_history_works_without_its_file(tmp_path):
    history = InputHistory(tmp_path / "absent" / "history")
    history.append_string("1")
    assert history.get_strings() == ["1"]
