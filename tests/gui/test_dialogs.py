import pytest
from PySide6.QtWidgets import QPushButton

from mapfold.core.connections import Connection
from mapfold.gui.actions import Action
from mapfold.gui.connections.dialog import PasswordDialog


def trigger(action):
    return lambda user: user.window.commands[action].trigger()


def new_index(user):
    user.tab.indexes.add_button.click()


def import_file(user):
    (path := user.path.with_name("a.csv")).write_text("a,b\n1,2\n")
    user.drop(path)


def ask_for_password(user):
    user.workspace.save_connection(Connection("c", "mongodb://ada@localhost", "red"))
    state = user.window.state
    state.contents.refresh()
    user.wait()
    PasswordDialog(state, state.servers.named("c"), user.window).open()


@pytest.mark.parametrize(
    ("open_dialog", "verb"),
    [
        (trigger(Action.NEW_COLLECTION), "Create"),
        (trigger(Action.NEW_CONNECTION), "Connect"),
        (trigger(Action.COPY_TO), "Copy"),
        (new_index, "Create index"),
        (import_file, "Import"),
        (ask_for_password, "Connect"),
    ],
)
def test_a_dialog_starts_in_a_field_and_enter_means_its_verb(user, open_dialog, verb):
    user.open("student_scores")
    open_dialog(user)
    user.wait()
    buttons = user.dialog.findChildren(QPushButton)
    assert [button.text() for button in buttons if button.isDefault()] == [verb]
    assert user.dialog.focusWidget() not in buttons
    user.dialog.reject()
