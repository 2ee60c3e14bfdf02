import socket

import pymongo
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

from mapfold.gui.actions import Action
from tests.gui.user import PATIENCE_MS, rows

SERVE = "Serve this workspace"


def served(user):
    user.choose("File", SERVE)
    user.click("Copy URI")
    return QApplication.clipboard().text()


def test_the_window_follows_a_client(user, qtbot):
    with pymongo.MongoClient(served(user)) as client:
        client.test.notes.insert_one({"_id": 1})
        qtbot.waitUntil(lambda: "notes 1" in user.listed, timeout=PATIENCE_MS)
        tab = user.open("notes")
        client.test.notes.insert_one({"_id": 2})
        qtbot.waitUntil(lambda: rows(tab.view) == [["1"], ["2"]], timeout=PATIENCE_MS)


@pytest.mark.parametrize("way", [SERVE, "Stop serving", "close"])
def test_serving_ends(user, way):
    [address] = pymongo.uri_parser.parse_uri(served(user))["nodelist"]
    socket.create_connection(address).close()
    if way == "close":
        assert user.window.close()
    else:
        if way == SERVE:
            user.choose("File", SERVE)
        else:
            user.window.serving.menu().popup(QPoint())
            user.pick_from_popup(way)
        assert not user.window.serving.isVisible()
        assert not user.window.commands[Action.SERVE].isChecked()
        assert user.stored("student_scores")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(address)
