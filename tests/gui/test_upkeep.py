"""Upkeep in the window, and what the window makes of faults."""

import subprocess
import sys

import psutil
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileSystemModel

import mapfold
from mapfold.core.store import file, pragmas
from mapfold.gui.actions import Action
from tests.faults.scene import names_in, sql
from tests.gui.test_running import start_endless_run


def test_a_backup_opens_with_the_same_jobs(user, tmp_path):
    user.choose("File", "Back up workspace")
    user.pick_file(tmp_path / "copy.mapfold")
    assert user.window.banner.text.startswith(f"Backed up to {tmp_path / 'copy.mapfold'}")
    jobs = sql(tmp_path / "copy.mapfold", "SELECT name FROM job")
    assert {name for (name,) in jobs} == user.workspace.jobs.all().keys() != set()


def test_a_file_dialog_leaves_the_workspace_locked(user):
    QSettings().setValue("folder", str(user.path.parent))
    user.choose("File", "Back up workspace")
    files = user.dialog.findChild(QFileSystemModel)
    user.until(lambda: files.rowCount(files.index(str(user.path.parent))))
    assert files.type(files.index(str(user.path)))
    user.dialog.reject()
    # Whoever believes that it is the last to close the file deletes the log.
    read = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute('SELECT * FROM job')"
    subprocess.run([sys.executable, "-c", read, user.path], check=True)
    assert user.path.with_name(f"{user.path.name}-wal").exists()


def test_checking_reports_health_and_then_damage(user):
    user.choose("File", "Check integrity")
    assert user.window.banner.text.startswith("No damage found in work.mapfold")
    [(table,)] = sql(user.path, "SELECT id FROM collection WHERE name = 'student_scores'")
    sql(user.path, f"UPDATE documents_{table} SET body = '{{' WHERE number = 2")
    assert "is damaged" in user.open("student_scores").banner.text
    user.choose("File", "Check integrity")
    assert "In test.student_scores, 1 of 40 documents cannot be read" in user.window.banner.text


def test_compacting_says_how_much_it_freed(user):
    user.db.command({"insert": "big", "documents": [{"text": "x" * 10**6}]})
    user.db.command({"drop": "big"})
    user.choose("File", "Compact")
    assert user.window.banner.text.startswith("Freed 1.")


def test_stop_ends_the_wait_for_a_locked_workspace(user):
    with mapfold.open(user.path) as other, other.file.writing():
        user.window.commands[Action.COMPACT].trigger()
        user.window.transfers.stop_button.click()
        user.wait()
    assert user.window.toast.text == "Stopped"


def test_a_locked_workspace_is_reported_in_place(user, monkeypatch):
    monkeypatch.setattr(file, "WRITER_PATIENCE_SECONDS", 0.05)
    with mapfold.open(user.path) as other, other.file.writing():
        user.choose("File", "Compact")
    assert "is being written by" in user.window.banner.text


def test_a_save_that_finds_the_disk_full_keeps_the_code(user, monkeypatch):
    monkeypatch.setitem(pragmas.PRAGMAS, "max_page_count", 1)
    user.restart()
    tab = user.open("Students per class")
    user.write(code := user.code + f"\n// {'long ' * 10}" * 1500)
    user.click("Save")
    assert "is full" in user.window.banner.text
    assert tab.modified
    user.restart()
    assert user.code == code


def test_a_killed_worker_fails_only_its_run(user):
    start_endless_run(user)
    for child in psutil.Process().children():
        if "--worker" in child.cmdline():
            child.kill()
    user.wait()
    assert "worker crashed" in user.footer


def test_closing_in_a_run_leaves_no_busy_worker_and_no_file(user):
    start_endless_run(user)
    user.leave()
    workers = [each for each in psutil.Process().children() if each.status() == "running"]
    user.until(lambda: all(each.status() != "running" for each in workers))
    assert [name for name in names_in(user.path.parent) if "drafts" not in name] == [user.path.name]


def test_the_history_is_cleared_after_a_question(user):
    user.workspace.record_input("db.people.find({name: 'Confidential'})")
    user.open("Word count")
    user.run()
    user.choose("View", "Console")
    user.choose("File", "Clear history")
    user.click("Cancel")
    assert (len(user.workspace.history.latest()), len(user.workspace.inputs())) == (1, 1)
    user.choose("File", "Clear history")
    user.click("Clear history")
    user.preview("History")
    user.until(lambda: user.listed[-1] == "Each run is kept here")
    assert (user.workspace.history.latest(), user.workspace.inputs()) == ([], [])
    terminal = user.window.console.runner.terminal
    terminal.setFocus()
    user.press("Up")
    assert terminal.input_buffer == ""
