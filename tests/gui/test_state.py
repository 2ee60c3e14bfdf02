from dataclasses import dataclass
from datetime import UTC, datetime

import pytest

from mapfold.core.connections import Connection
from mapfold.core.jobs.history import Run
from mapfold.core.jobs.library import SavedJob
from mapfold.core.namespace import Namespace
from mapfold.core.workspace import Workspace
from mapfold.gui.actions import Action, combined
from mapfold.gui.tabs.kinds import TAB_KINDS
from mapfold.gui.tabs.tab import Draft, Tab
from mapfold.gui.tabs.tab_widget import TabKind, Tabs

OUTSIDE_CHANGES = {
    "insert": lambda other: other.database.command({"insert": "student_scores", "documents": [{}]}),
    "drop": lambda other: other.database.command({"drop": "student_scores"}),
    "save a job": lambda other: other.jobs.save(SavedJob("Mine", "")),
    "run": lambda other: other.history.record(Run("r", "a", "", {}, datetime.now(UTC))),
    "add a connection": lambda other: other.save_connection(
        Connection("c", "mongodb://localhost", "red")
    ),
}


@pytest.mark.parametrize("change", OUTSIDE_CHANGES)
def test_the_lists_are_read_again_only_after_a_change(user, change):
    contents, readings = user.window.state.contents, []
    contents.changed.connect(lambda: readings.append(True))
    contents.refresh_if_changed()
    user.wait()
    assert not readings
    with Workspace(user.path) as other:
        OUTSIDE_CHANGES[change](other)
    contents.refresh_if_changed()
    user.wait()
    assert readings


def test_two_parts_cannot_handle_one_action():
    with pytest.raises(ValueError, match="RUN"):
        combined({Action.RUN: print, Action.STOP: print}, {Action.RUN: repr})


def test_a_success_can_carry_a_button(user):
    undone = []
    user.window.state.notifications.success("Deleted", button=("Undo", lambda: undone.append(1)))
    assert user.window.toast.text == "Deleted"
    user.click("Undo")
    assert undone == [1]


@dataclass(frozen=True)
class NoteDraft(Draft):
    kind = "note"


class NoteTab(Tab):
    icon_name, title, subject, source = "table", "Note", None, None

    def draft(self, is_current):
        return NoteDraft(is_current)


def add_note(tabs, _):
    tabs.add(tab := NoteTab(tabs.state, tabs.holder))
    return tab


def test_a_new_kind_of_tab_needs_no_rows_and_can_stand_in_for_a_draft(user, qtbot):
    tabs = Tabs(user.window.state, [*TAB_KINDS, TabKind(str, add_note, NoteDraft, add_note)])
    qtbot.addWidget(tabs)
    student_scores = tabs.open(Namespace("test", "student_scores"))
    draft = student_scores.draft(False)
    tabs.discard(student_scores)
    note = tabs.restore(NoteDraft(False))
    orders = tabs.open(Namespace("test", "orders"))
    assert tabs.drafts() == [NoteDraft(False), orders.draft(True)]
    note.replaced.emit(draft)
    user.wait()
    assert [tab.title for tab in tabs.all] == ["student_scores", "orders"]
    assert tabs.current is orders
    for tab in tabs.all:
        tabs.discard(tab)
    user.wait()
