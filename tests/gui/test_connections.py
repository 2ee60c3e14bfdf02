"""The window on a real server."""

import socket
import sqlite3
import time
from contextlib import closing
from urllib.parse import quote

import keyring
import pymongo
import pytest
from keyring.backend import KeyringBackend
from keyring.backends import fail
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QLabel, QLineEdit

import mapfold
from mapfold.core.connections import Connection
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.jobs.execution import request_of
from mapfold.core.mapreduce.job import Job
from mapfold.core.remote.publishing import with_partial_writes
from mapfold.gui.actions import Action
from mapfold.gui.state.server import ConnectionStatus
from tests import servers
from tests.gui.user import click, paste, press, retype, rows, select, type_text

SALES = [{"_id": n, "region": "NS"[n % 2], "total": n} for n in range(6)]
MAP = "function () { emit(this.region, this.total); }"
TOTALS = [["N", "6"], ["S", "9"]]


class MemoryKeyring(KeyringBackend):
    priority = 1

    def __init__(self):
        self.held = {}

    def get_password(self, service, name):
        return self.held.get(name)

    def set_password(self, service, name, password):
        self.held[name] = password

    def delete_password(self, service, name):
        del self.held[name]


@pytest.fixture(autouse=True)
def _no_keyring(monkeypatch):
    monkeypatch.setattr(keyring, "get_keyring", fail.Keyring)


@pytest.fixture(scope="module")
def client(secured):
    with pymongo.MongoClient(secured) as client:
        # What earlier modules left on this server would change which branches start unfolded.
        for name in set(client.list_database_names()) - {"admin", "config", "local"}:
            client.drop_database(name)
        yield client
        client.drop_database("till")


@pytest.fixture
def till(client):
    client.drop_database("till")
    client.till.sales.insert_many(SALES)
    return client.till


@pytest.fixture
def uri(secured, till):
    return f"{secured}till?authSource=admin"


@pytest.fixture
def sales(user, uri):
    """The tab of a collection on a read-only connection."""
    connect(user, uri)
    return open_sales(user)


def pick(user, text):
    user.preview(text)
    user.wait()


def open_sales(user):
    user.window.browser.filter.setText("till.sales")
    tab = user.open("sales")
    user.window.browser.filter.clear()
    return tab


def connect(user, uri, name="Shop", *, wait=True):
    pick(user, "Add a connection…")
    paste(user.dialog.address.uri, uri)
    retype(user.dialog.name, name)
    user.click("Connect", wait=wait)


def choose(user, name, caption):
    user.right_click(name, caption.rstrip("…"))


def allow_writing(user):
    click(user.tab.server_bar.switch)
    assert "no such change can be undone" in user.dialog.text()
    user.click("Allow writing")
    user.until(lambda: user.window.state.servers.connections["Shop"].is_writable)
    user.wait()


def totals_job(user, map=MAP):
    user.click("New job")
    user.write_function("map", map)
    user.write_function("reduce", "function (key, values) { return Array.sum(values); }")
    return user.tab


def run_on(user, place):
    popup = user.tab.bar.input_popup
    click(user.tab.bar.order)
    select(popup.run_on, place)
    press(popup, "Escape")
    user.settle()


def console_on(user, name):
    user.click("Console")
    select(user.window.console.target, name)
    return user.window.console.runner


def enter(user, runner, text):
    type_text(runner.terminal.text, f"{text}\n")
    user.until(lambda: not runner.running)
    user.wait()
    return runner.terminal.text.toPlainText()


def words(widget):
    """All that its labels and fields show."""
    shown = [each.text() for each in widget.findChildren(QLabel) if each.isVisible()]
    return "\n".join(shown + [each.displayText() for each in widget.findChildren(QLineEdit)])


def is_offered(user, action):
    return user.window.commands[action].isEnabled()


def everything(database):
    return {
        name: (list(database[name].find()), list(database[name].index_information()))
        for name in database.list_collection_names()
    }


@pytest.mark.parametrize("put", [paste, retype])
def test_a_password_in_the_uri_never_shows(user, put):
    user.choose("File", "New connection")
    dialog, seen = user.dialog, []
    dialog.address.edited.connect(lambda: seen.append(words(dialog)))
    put(dialog.address.uri, "mongodb://ada:xq@zj@127.0.0.1:1/till")
    press(dialog.address.uri, "Tab")
    assert dialog.address.uri.displayText() == "mongodb://ada@127.0.0.1:1/till"
    assert (dialog.address.user.text(), dialog.address.password.text()) == ("ada", "xq@zj")
    press(dialog.address.uri, "Ctrl+Z")
    assert not [text for text in [*seen, words(dialog)] if "xq" in text or "zj" in text]


def test_the_fields_rewrite_the_uri(user):
    user.choose("File", "New connection")
    form = user.dialog.address
    retype(form.uri, "127.0.0.1:1/till?appName=x")
    retype(form.user, "a@b")
    form.tls.click()
    retype(form.authority, "/a b/ca.pem")
    wanted = "mongodb://a%40b@127.0.0.1:1/till?appName=x&tls=true&tlsCAFile=/a%20b/ca.pem"
    assert form.saved_uri() == wanted


def test_testing_tells_a_wrong_password_from_the_right_one(user, uri):
    user.choose("File", "New connection")
    paste(user.dialog.address.uri, uri)
    user.click("Test")
    assert user.dialog.verdict.text().startswith("Connected to MongoDB")
    retype(user.dialog.address.password, "wrong")
    user.click("Test")
    assert "refused the login" in user.dialog.verdict.text()


def test_a_servers_collection_has_every_page(user, sales, tmp_path):
    assert {"Shop", "sales 6"} <= set(user.listed)
    assert user.titles == ["Shop: till.sales"]
    assert (sales.server_bar.property("colour"), sales.server_bar.mode.text()) == (
        "purple",
        "Read-only",
    )
    retype(sales.query.line, "{total: {$gt: 3}}\n")
    user.wait()
    assert rows(sales.view) == [["4", "N", "4"], ["5", "S", "5"]]
    assert sales.tally.text() == "2 of 6 documents"
    assert sales.documents.plan.text() == "Checks every document, without an index"
    assert "region" in sales.query.builder.fields.known
    user.choose("File", "Export")
    user.export(tmp_path / "sales.csv")
    assert (tmp_path / "sales.csv").read_text("utf-8-sig").split()[1:] == ["4,N,4", "5,S,5"]
    for page, wanted in ((2, "3 fields in 2 matching documents"), (3, "6 documents  ·")):
        sales.pages.setCurrentIndex(page)
        user.wait()
        assert wanted in words(sales)


def test_a_user_who_may_read_one_collection_sees_that_one(user, client, till, secured):
    till.secrets.insert_one({})
    reading = {"resource": {"db": "till", "collection": "sales"}, "actions": ["find"]}
    till.command("createRole", "clerk", privileges=[reading], roles=[])
    till.command("createUser", "bo", pwd="pw", roles=["clerk"])
    try:
        connect(user, f"mongodb://bo:pw@{secured.rpartition('@')[2]}till")
        start = user.listed.index("Shop")
        assert user.listed[start + 1 : start + 4] == ["till", "sales 6", "Add a connection…"]
    finally:
        till.command("dropUser", "bo")
        till.command("dropRole", "clerk")


def test_a_job_shows_only_what_was_measured(user, sales):
    tab = totals_job(user)
    statistics = tab.footer.statistics
    assert user.run() == TOTALS
    assert statistics.counts.text() == "2 output"
    assert statistics.time.text().endswith(" on the server")
    assert not statistics.stages.times
    user.until(lambda: tab.insights.problems.analyzer.of(0).hinting.asked)
    assert tab.insights.checking.asked is None
    run_on(user, "Here")
    assert user.run() == TOTALS
    assert statistics.counts.text() == "6 input → 6 emitted → 2 reduced → 2 output"
    user.click("Check")
    assert tab.insights.checking.answer.findings == ()
    user.click("Translate")
    assert user.run() == TOTALS
    assert user.tab.footer.statistics.time.text().endswith("s on the server")
    user.press("Ctrl+W")
    user.set_input("orders")
    assert not tab.server_bar.isVisible()
    assert "runOn" not in user.code


def test_a_job_becomes_a_saved_pipeline_on_a_server(user, sales, till):
    totals_job(user)
    user.click("Translate")
    user.settle()
    tab, before = user.tab, everything(till)
    assert tab.connection == "Shop"
    user.edit("{$group", "{$match: {total: {$gt: 1}}},\n  {$group")
    user.click("Verify")
    verdict = tab.verify_page.content.detail
    user.until(lambda: verdict.text() == "1 changed; 1 row the same.")
    user.click("Save")
    user.click("Save pipeline")
    name = tab.title
    user.press("Ctrl+W")
    user.open(name)
    assert user.run() == [["N", "6"], ["S", "8"]]
    user.click("Verify")
    user.until(lambda: user.tab.verify_page.content.detail.text().startswith("1 changed"))
    user.click("Explain")
    assert user.tab.plan_page.content.summary.text() == "Checks every document, without an index."
    assert everything(till) == before


def test_a_stage_is_previewed_on_a_server_only_when_asked(user, sales, till):
    user.click("New pipeline")
    user.edit("{}}", '{region: "N"}},\n  {$out: "copy"}')
    tab, before = user.tab, everything(till)
    page = tab.stage_page.content
    user.until(lambda: not tab.previewer.is_busy)
    assert (page.invitation.isVisible(), tab.previewer.answered) == (True, None)
    user.click("Preview")
    user.until(lambda: page.counts.text().startswith("Would write 3 documents"))
    user.edit('"N"', '"S"')
    user.until(lambda: not tab.previewer.is_busy)
    assert page.invitation.isVisible()
    assert everything(till) == before


def test_the_console_first_opens_on_the_server_in_front(user, sales):
    user.click("Console")
    console = user.window.console
    assert console.target.currentText() == "Shop"
    assert "till.sales" in enter(user, console.runner, "db.sales.getFullName()")
    select(console.target, "Workspace")
    user.click("Console")
    user.click("Console")
    assert console.runner.connection == ""


def test_long_names_and_errors_show_where_they_are_cut(user, uri):
    connect(user, uri, "The shop's replica in the northern warehouse")
    open_sales(user)
    tab = totals_job(user)
    assert tab.bar.input.shown.startswith("…")
    assert tab.bar.input.shown.endswith("till.sales")
    tab.server_bar.status.setText("No answer. " * 50)
    user.wait()
    assert tab.server_bar.status.shown.endswith("…")


def test_a_script_reads_a_server_only_once_the_user_asks(user, sales, till):
    def reads():
        return till.system.profile.count_documents({"ns": "till.sales"})

    tab = totals_job(user)
    user.write("var least = db.getSiblingDB('till').sales.findOne().total;\n" + user.code)
    user.click("Save")
    user.click("Save job")
    user.press("Ctrl+W")
    till.command("profile", 2)
    tab = user.open("sales job")
    user.settle()
    assert (reads(), tab.document.needs_reads, tab.editor.marks) == (0, True, [])
    assert user.run() == TOTALS
    user.settle()
    assert reads()
    assert tab.results.veil.text == ""
    till.command("profile", 0)


def test_stop_says_that_a_server_wrote_nothing(user, sales):
    tab = totals_job(user, "function () { while (true); }")
    tab.runner.started.connect(lambda task: task.cancel())
    user.click("Run")
    assert user.footer == "Stopped. Nothing was written."


def test_a_pipeline_runs_in_the_workspace_and_can_be_undone(user):
    user.open("Students per class")
    wanted = user.run()
    user.set_output("Replace", "sizes")
    user.click("Translate")
    assert user.run() == wanted
    assert user.window.state.changes.undo.labels[0] == "run Students per class pipeline"


def test_read_only_holds_by_every_route_once_writing_is_off_again(user, sales, till, tmp_path):
    allow_writing(user)
    runner = console_on(user, "Shop")
    enter(user, runner, "var kept = db.sales")
    user.click("Run")
    user.until(lambda: not runner.running)
    before = everything(till)
    click(sales.server_bar.switch)
    user.wait()

    changes = (Action.INSERT_DOCUMENT, Action.DELETE_MATCHES, Action.UPDATE_MATCHES)
    changes += (Action.DROP_COLLECTION, Action.RENAME_COLLECTION, Action.NEW_COLLECTION)
    assert not [action for action in changes if is_offered(user, action)]
    assert rows(sales.view)
    assert not sales.view.editable
    assert not sales.indexes.add_button.isEnabled()
    assert "Shop is read-only" in sales.indexes.add_button.toolTip()
    for text in ("kept.drop()", "db.sales.aggregate([{$out: 'copy'}])"):
        assert "read-only" in enter(user, runner, text).rpartition(text)[2]
    totals_job(user)
    user.set_output("Replace", "sales")
    for place in ("Server", "Here"):
        run_on(user, place)
        user.run()
        assert "read-only" in user.footer
    user.click("Translate")
    user.run()
    assert "read-only" in user.footer
    (tmp_path / "more.jsonl").write_text('{"a": 1}')
    dialog = user.drop(tmp_path / "more.jsonl")
    select(dialog.destination.server, "Shop")
    assert not dialog.import_button.isEnabled()
    assert everything(till) == before


def test_turning_writing_off_stops_a_console_that_is_writing(user, sales, till):
    allow_writing(user)
    runner = console_on(user, "Shop")
    type_text(
        runner.terminal.text, "while (true) { try { db.flood.insertOne({}) } catch (e) {} }\n"
    )
    user.click("Run", wait=False)
    user.until(till.flood.find_one)
    click(sales.server_bar.switch)
    user.until(lambda: not runner.running)
    size = till.flood.count_documents({})
    user.wait()
    assert till.flood.count_documents({}) == size


def test_each_change_on_a_server_is_said_to_be_final(user, sales, till, tmp_path):
    allow_writing(user)
    table = sales.view.table
    for answer, total in (("Cancel", 0), ("Save", 40)):
        click(table.viewport(), table.visualRect(sales.view.model.index(0, 2)).center())
        press(table, "Return")
        retype(sales.view.editor.field.line, "40\n")
        assert user.dialog.text() == "Set total to 40 in “Shop: till.sales”? This cannot be undone."
        user.click(answer)
        assert till.sales.find_one(0)["total"] == total
    assert rows(sales.view)[0] == ["0", "N", "40"]
    assert not sales.modified

    retype(sales.query.line, "{total: 40}\n")
    user.click("Delete all")
    assert "cannot be undone" in words(user.dialog)
    user.click("Delete 1 document")
    assert "sales 5" in user.listed

    (tmp_path / "more.jsonl").write_text('{"a": 1}')
    dialog = user.drop(tmp_path / "more.jsonl")
    select(dialog.destination.server, "Shop")
    dialog.destination.database.setEditText("till")
    assert "cannot be undone" in dialog.destination.outcome.text()
    user.click("Import")
    assert user.tab.title == "Shop: till.more"
    assert till.more.find_one({}, {"_id": 0}) == {"a": 1}

    open_sales(user).query_text = ""
    tab = totals_job(user)
    user.set_output("Replace", "more")
    choose(user, "Shop", "Disconnect")  # The question must not depend on being connected.
    user.click("Run")
    assert "Its 1 document will be replaced" in user.dialog.text()
    assert "cannot be undone" in user.dialog.text()
    user.click("Replace")
    assert rows(tab.view) == TOTALS
    assert user.window.state.contents.history[0].counts == {}
    user.window.opener.reopen(user.window.state.contents.history[0])
    assert user.footer.endswith(" ms.")

    pick(user, "more")
    user.choose("Collection", "Drop collection")
    assert "cannot be undone" in user.dialog.text()
    user.click("Drop")
    assert till.list_collection_names() == ["sales"]
    assert "Shop: till.more" not in user.titles
    assert user.window.state.changes.undo.labels == ("", "")


def test_the_console_asks_once_before_it_may_write(user, sales, till):
    allow_writing(user)
    runner = console_on(user, "Shop")
    enter(user, runner, "db.sales.deleteOne({})")
    user.click("Cancel")
    assert runner.terminal.input_buffer == "db.sales.deleteOne({})"
    assert till.sales.count_documents({}) == 6
    enter(user, runner, "")
    user.click("Run")
    user.until(lambda: not runner.running)
    enter(user, runner, "db.sales.deleteOne({})")
    assert len(rows(sales.view)) == 4


def test_tabs_survive_a_restart_and_no_file_holds_the_password(user, sales, uri):
    retype(sales.query.line, "{total: 5}\n")
    totals_job(user)
    user.run()
    enter(user, console_on(user, "Shop"), f"// {uri}")
    user.restart()
    retype(user.dialog.fields["password"], "wrong")
    user.click("Connect")
    assert "refused the login" in user.tab.server_bar.status.text()
    pick(user, "Retry")
    user.dialog.fields["password"].setText(servers.PASSWORD)
    user.click("Connect")
    user.press("Ctrl+PgUp")
    assert rows(user.tab.view) == [["5", "S", "5"]]
    user.press("Ctrl+PgDown")
    assert user.run() == [["S", "5"]]

    assert user.window.autosaver.save_now()
    settings = QSettings()
    kept = [path.read_bytes() for path in user.path.parent.rglob("*") if path.is_file()]
    kept.append(repr([settings.value(key) for key in settings.allKeys()]).encode())
    assert any(b"ada@127.0.0.1" in content for content in kept)
    for spelling in (servers.PASSWORD[:9], quote(servers.PASSWORD, safe="")):
        assert not any(spelling.encode() in content for content in kept)


def test_a_keyring_has_the_password_at_the_first_click(user, uri, monkeypatch):
    ring = MemoryKeyring()
    monkeypatch.setattr(keyring, "get_keyring", lambda: ring)
    connect(user, uri)
    user.restart()
    assert user.window.state.servers.named("Shop").status is ConnectionStatus.CLOSED
    pick(user, "Shop")
    assert "sales 6" in user.listed
    choose(user, "Shop", "Remove…")
    user.click("Remove")
    assert ring.held == {}


def test_tabs_follow_a_renamed_connection_and_outlive_a_removed_one(user, sales):
    retype(sales.query.line, "{total: 5}\n")
    tab = totals_job(user)
    user.click("Save")
    user.click("Save job")
    choose(user, "Shop", "Edit…")
    retype(user.dialog.name, "Till")
    select(user.dialog.colour, "Teal")
    user.click("Save")
    assert user.titles == ["Till: till.sales", "sales job"]
    assert user.workspace.jobs.all()["sales job"].connection == "Till"
    assert tab.server_bar.property("colour") == "teal"
    assert user.run() == [["S", "5"]]

    user.write_function("map", f"{MAP} /* typed */")
    choose(user, "Till", "Remove…")
    user.click("Remove")
    user.restart()
    assert user.window.tabs.all[0].draft(False).query == "{total: 5}"
    assert "/* typed */" in user.code
    user.run()
    assert "no connection named “Till”" in user.footer


def test_the_collection_menu_copies_to_the_workspace(user, sales):
    user.choose("Collection", "Copy to")
    user.click("Copy")
    assert user.tab.title == "till.sales"
    assert len(rows(user.tab.view)) == len(SALES)


def test_a_closed_port_fails_in_place(user):
    connect(user, f"mongodb://127.0.0.1:{servers.free_port()}/?serverSelectionTimeoutMS=200")
    assert "nothing is listening on that port" in " ".join(user.listed)
    assert "Retry" in user.listed
    assert not user.dialog


def test_a_silent_server_holds_up_neither_the_workspace_nor_closing(user):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1]
        connect(
            user,
            f"mongodb://127.0.0.1:{port}/?serverSelectionTimeoutMS=60000&connectTimeoutMS=60000",
            wait=False,
        )
        user.until(lambda: "Connecting…" in user.listed)
        user.db.command({"create": "fresh"})
        user.window.commands[Action.REFRESH].trigger()
        user.until(lambda: "fresh 0" in user.listed)
        assert "Connecting…" in user.listed
        began = time.monotonic()
        assert user.window.close()
        assert time.monotonic() - began < 20  # Far less than the server is given.


def test_the_window_outlives_a_server_that_dies_mid_run(user, secured):
    with (
        servers.process() as (uri, process),
        pymongo.MongoClient(uri, serverSelectionTimeoutMS=200) as client,
    ):
        client.till.sales.insert_many(SALES)
        connect(user, f"{uri}?serverSelectionTimeoutMS=500")
        open_sales(user)
        tab = totals_job(user, "function () { while (true) {} }")
        user.click("Run", wait=False)
        running = {"command.mapReduce": "sales"}
        user.until(lambda: client.admin.command({"currentOp": 1, **running})["inprog"])
        process.kill()
        user.wait()
    assert "was lost" in user.footer
    assert tab.server_bar.retry.isVisible()
    user.open("Students per class")
    assert user.run()


def test_indexes_and_collections_are_managed_on_a_server(user, sales, till):
    allow_writing(user)
    sales.pages.setCurrentIndex(3)
    user.wait()
    user.click("New index")
    retype(user.dialog.keys[0].field.lineEdit(), "region")
    assert "cannot be undone" in words(user.dialog)
    user.click("Create index")
    indexed = (SALES, ["_id_", "region_1"])
    assert everything(till) == {"sales": indexed}
    for verb, name in (("Duplicate", "twin"), ("Rename", "other"), ("New", "fresh")):
        user.choose("Collection", f"{verb} collection")
        assert "cannot be undone" in words(user.dialog)
        retype(user.dialog.focusWidget(), f"{name}\n")
        user.wait()
    assert everything(till) == {"sales": indexed, "other": indexed, "fresh": ([], ["_id_"])}

    table = open_sales(user).indexes.table
    user.wait()
    click(table.viewport(), table.visualRect(table.model().index(1, 0)).center())
    click(sales.indexes.drop_button)
    assert "cannot be undone" in user.dialog.text()
    user.click("Drop")
    assert list(till.sales.index_information()) == ["_id_"]


def test_a_jobs_target_is_in_the_database_where_it_would_run(uri):
    with mapfold.open(uri) as db:
        for out, wanted in (("'a'", "till.a"), ("{merge: 'a', db: 'b'}", "b.a"), ("null", None)):
            target = request_of(Job("sales", MAP, "", options=f"{{out: {out}}}"), db).target
            assert (target and str(target)) == wanted


def test_a_stopped_transfer_says_where_documents_landed(user):
    def stopped(database, watch):
        raise with_partial_writes(Error(ErrorCode.Interrupted, "stopped"), ["sales"])

    user.window.transfers.add("Copying", stopped, pytest.fail, pytest.fail)
    user.wait()
    assert "may have landed in sales" in user.window.banner.text


def test_a_stopped_run_says_where_rows_landed(user, sales, till):
    allow_writing(user)
    totals_job(user)
    user.set_output("Merge into", "totals")
    user.write_function("map", "function () { while (true) {} }")
    user.click("Run")
    user.click("Write", wait=False)
    running = {"currentOp": 1, "command.mapReduce": "sales"}
    user.until(lambda: till.client.admin.command(running)["inprog"])
    user.click("Stop")
    assert "may have landed in totals" in user.footer


def test_an_unreadable_saved_uri_fails_only_its_own_connection(user):
    user.workspace.save_connection(Connection("Shop", "mongodb://127.0.0.1:1", "purple"))
    with closing(sqlite3.connect(user.path)) as file, file:
        file.execute("UPDATE connection SET uri = 'mongodb://ada:hunter2'")
    user.restart()
    assert user.open("Students per class")
    pick(user, "Shop")
    assert "not a valid URI" in " ".join(user.listed)
    choose(user, "Shop", "Edit…")
    assert "hunter2" not in words(user.dialog)


def test_a_servers_input_is_read_for_an_odd_value_only_when_asked(user, sales):
    tab = totals_job(user, "function () { emit(1, 1 / this.total); }")
    user.run()
    user.settle()
    [problem] = tab.insights.problems.current
    assert (problem.title, problem.place) == ("Infinity", None)
    problem.actions[0].call()
    user.wait()
    assert "this.total is 0, so 1 / this.total is Infinity" in tab.why.panel.sheet.toPlainText()
    assert tab.why.result.answer.document["_id"] == 0
