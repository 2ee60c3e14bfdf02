import secrets

import keyring.core
import pytest
from keyring.backends import null

import mapfold
from mapfold.core.connections import Connection
from mapfold.core.namespace import Namespace
from tests.gui.user import click, press, retype, rows, select


@pytest.fixture(autouse=True)
def _no_keyring(monkeypatch):
    monkeypatch.setattr(keyring.core, "_keyring_backend", null.Keyring())


@pytest.fixture
def server(user, mongod):
    """An empty database, behind one writable and one read-only connection."""
    user.workspace.save_connection(Connection("Staging", mongod, "#3366cc", is_writable=True))
    user.workspace.save_connection(Connection("Live", mongod, "#cc3333"))
    user.window.state.contents.refresh()
    user.wait()
    with mapfold.open(mongod) as client:
        yield (db := client.use(f"copy_{secrets.token_hex(4)}"))
        db.command({"dropDatabase": 1})


def ask(user, name="student_scores"):
    if name:
        user.open(name)
    user.choose("Collection", "Copy to")
    return user.dialog


def aim(user, server, name):
    select(user.dialog.place, "Staging")
    retype(user.dialog.database, server.default_database)
    retype(user.dialog.name, name)
    user.wait()


def count(db, name):
    return db.command({"count": name})["n"]


def test_a_sample_opens_and_can_be_undone(user):
    dialog = ask(user)
    assert (dialog.outcome.text(), dialog.warning.isVisible()) == (
        "Creates “student_scores_2”.",
        False,
    )
    select(dialog.extent, "A random sample")
    retype(dialog.sample, "3")
    user.click("Copy")
    assert (user.tab.subject, len(rows(user.tab.view))) == (
        Namespace("test", "student_scores_2"),
        3,
    )
    assert user.window.toast.text == "Copied 3 documents to student_scores_2"
    user.choose("Edit", "Undo copy student_scores")
    assert Namespace("test", "student_scores_2") not in user.window.state.contents.collections


def test_faults_show_in_the_dialog_which_keeps_its_settings(user):
    dialog = ask(user)
    select(dialog.clash, "Replace it")
    assert not dialog.copy_button.isEnabled()
    retype(dialog.name, "some")
    select(dialog.extent, "The query’s matches")
    for query, fault in (("{a: ", "Query: "), ("{a: {$oops: 1}}", "$oops")):
        retype(dialog.query, query)
        user.click("Copy")
        assert (user.dialog, fault in dialog.banner.text) == (dialog, True)
        assert dialog.outcome.text() == "Creates “some”."
    retype(dialog.query, "{_id: null}")
    user.click("Copy")
    assert (user.dialog, user.tab.subject.collection, user.stored("some")) == (None, "some", [])


def test_stop_leaves_nothing(user):
    ask(user)
    with user.db.file.writing():  # The copy waits for this lock.
        user.click("Copy", wait=False)
        click(user.window.transfers.stop_button)
        user.until(user.window.transfers.isHidden)
    user.wait()
    assert (user.dialog, user.window.toast.text) == (None, "Stopped")
    assert Namespace("test", "student_scores_2") not in user.window.state.contents.collections


def test_to_a_server_and_back(user, server):
    dialog = ask(user)
    assert [dialog.place.itemData(n) for n in range(dialog.place.count())] == ["", "Staging"]
    aim(user, server, "pupils")
    assert dialog.warning.isVisible()
    user.click("Copy")
    assert user.tab.subject == Namespace(server.default_database, "pupils", "Staging")
    assert len(rows(user.tab.view)) == count(server, "pupils") == count(user.db, "student_scores")

    retype(ask(user, None).database, "test")
    user.click("Copy")
    assert user.stored("pupils") == user.stored("student_scores")


def test_a_servers_collection_is_changed_only_when_that_was_chosen(user, server):
    dialog = ask(user)
    aim(user, server, "pupils")
    server.command({"insert": "pupils", "documents": [{"_id": "theirs"}]})
    user.click("Copy")
    assert "There is already a collection" in dialog.banner.text
    select(dialog.clash, "Replace it")
    assert dialog.outcome.text().endswith("pupils” and its 1 document.")
    press(dialog.name, "Return")
    user.wait()
    assert (user.dialog, count(server, "pupils")) == (dialog, 1)
    user.click("Copy")
    assert count(server, "pupils") == count(user.db, "student_scores")
