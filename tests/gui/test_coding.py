import pytest

from mapfold.core.javascript.builtins import COMMON_MEMBERS
from mapfold.core.javascript.runtime.interpreter import Interpreter
from mapfold.gui.editor.suggestions import suggestions
from tests.gui.user import press, type_text

FIELDS = {
    "first name": ["string"],
    "at": ["date"],
    "address": ["object"],
    "address.zip": ["string"],
    "grades": ["array"],
    "grades.score": ["int"],
}


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("emit(this.a", [".at", ".address"]),
        ("this.FI", ['["first name"]']),
        ("this.address?.", ["?.zip"]),
        ("this.grades.s", [".some"]),
        ("this.grades[i].", [".score"]),
        ('this["at"].getF', [".getFullYear"]),
        ("var minimum; x > mini", ["minimum"]),
        ("Array.su", [".sum"]),
        ("this.at", []),
        ("other.a", []),
        ("f().pri", []),
        ("1.", []),
    ],
)
def test_suggestions(before, expected):
    assert [s.text for s in suggestions(before, lambda line: FIELDS)] == expected


def test_every_suggested_helper_exists():
    names = [f"{o}.{n}".lstrip(".") for o, text in COMMON_MEMBERS.items() for n in text.split()]
    source = "function (names) { return names.filter(n => eval(`typeof ${n}`) == 'undefined'); }"
    assert Interpreter().call("map", source, None, [names]) == ["emit"]  # Only a run has it.


def test_fields_and_the_scripts_names_are_completed(user):
    tab = user.open("Mean order by region")
    user.write("var threshold = 3;\n" + user.code)
    user.edit("emit(this.region, {orders: 1, revenue: this.total});", "")
    editor = tab.editor.editor
    type_text(editor, "emit(this.reg\n, thr")
    press(editor, "Tab")
    type_text(editor, "); // this.")
    assert "  emit(this.region, threshold); // this.\n" in user.code
    assert not editor.completion.is_open


def test_a_syntax_error_shows_while_typing_and_goes_when_mended(user):
    editor = user.open("Students per class").editor
    user.edit("emit(this.class, 1);", "let a; let a;")
    assert ([mark.line for mark in editor.marks], editor.caret_line) == ([3], 3)
    user.edit("let a;", "")
    assert editor.marks == []


def test_find_searches_the_pane_that_has_the_focus(user):
    tab = user.open("Mean order by region")
    user.run()
    for pane, field in ((tab.editor, tab.editor.search.wanted), (tab.view, tab.view.finder)):
        pane.setFocus()
        user.press("Ctrl+F")
        assert field.hasFocus()


def test_zoom_reaches_every_editor(user):
    other, editor = (user.open(name).editor.editor for name in ("Word count", "Students per class"))
    usual = editor.font().pixelSize()
    user.press("Ctrl+=")
    assert other.font().pixelSize() == usual + 1
    user.press("Ctrl+0")
    assert other.font().pixelSize() == usual
