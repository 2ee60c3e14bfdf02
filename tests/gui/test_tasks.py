import threading

import pytest
from PySide6.QtCore import QObject

from mapfold.gui.state.tasks import LOG_LINES, LatestTask, Tasks


@pytest.fixture
def tasks():
    tasks = Tasks()
    yield tasks
    tasks.close()


def until_cancelled(watch):
    while True:
        watch.check()
        threading.Event().wait(0.001)


def test_work_runs_off_the_gui_thread_and_reports_on_it(tasks, qtbot):
    threads = []
    tasks.start(
        lambda _: threading.get_ident(), lambda t: threads.extend([t, threading.get_ident()])
    )
    qtbot.waitUntil(lambda: not tasks.busy)
    assert threads[0] != threads[1] == threading.get_ident()


def test_a_flood_of_lines_keeps_the_last_and_counts_all(tasks, qtbot):
    task = tasks.start(lambda watch: watch.log("\n".join(map(str, range(100_000)))))
    with qtbot.waitSignal(task.logged) as logged:
        pass
    lines, total = logged.args
    assert (len(lines), lines[-1], total) == (LOG_LINES, "99999", 100_000)


def test_destroying_the_owner_stops_the_work_quietly(tasks, qtbot):
    owner, heard = QObject(), []
    tasks.start(until_cancelled, heard.append, heard.append, owner=owner)
    owner.deleteLater()
    qtbot.waitUntil(lambda: not tasks.busy)
    assert heard == []


def test_closing_stops_long_work_but_completes_a_queued_save(tasks):
    saved = []
    tasks.start(lambda _: saved.append(True), after=tasks.start(until_cancelled))
    tasks.close()
    assert saved


def test_a_bug_fails_the_task_and_leaves_a_traceback(tasks, qtbot):
    errors = []
    with qtbot.captureExceptions() as raised:
        tasks.start(lambda _: 1 / 0, failed=errors.append)
        qtbot.waitUntil(lambda: not tasks.busy)
    assert [kind for kind, _, _ in raised] == [ZeroDivisionError]
    assert "bug" in str(errors[0])


def test_only_the_latest_task_is_heard(tasks, qtbot):
    latest, heard = LatestTask(tasks), []
    latest.start(until_cancelled, heard.append, heard.append)
    latest.start(lambda _: "finished too late", heard.append)
    latest.start(lambda _: "latest", heard.append)
    assert latest.is_running
    qtbot.waitUntil(lambda: not tasks.busy)
    assert heard == ["latest"]
    assert not latest.is_running


def test_queued_tasks_run_in_order(tasks, qtbot):
    latest, ran, release = LatestTask(tasks), [], threading.Event()
    latest.enqueue(lambda _: release.wait(20) and ran.append(1))
    second = latest.enqueue(lambda _: ran.append(2))
    assert not second.isRunning()
    release.set()
    qtbot.waitUntil(lambda: not tasks.busy)
    assert ran == [1, 2]
