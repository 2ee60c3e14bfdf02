import pytest

from mapfold.core.javascript.builtins import COMMON_MEMBERS
from mapfold.core.javascript.runtime.interpreter import Interpreter
from mapfold.core.watch import Watch
from mapfold.gui.editor.suggestions import Vocabulary, suggestions
from mapfold.gui.editor.syntax import check_function_syntax
from tests.gui.user import PATIENCE_MS, click, paste, press, retype, type_text

FIELDS = {
    "first name": ["string"],
    "at": ["date"],
    "address": ["object"],
    "address.zip": ["string"],
    "grades": ["array"],
    "grades.score": ["int"],
}
SCRIPT = (
    "db.student_scores.mapReduce(function () { emit(1, %d); }, function (k, v) { return 0; });\n"
)


def until(user, condition):
    user.qtbot.waitUntil(condition, timeout=PATIENCE_MS)
    user.wait()


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("emit(this.a", [".at", ".address"]),
        ("this.FI", ['["first name"]']),
        ("this.address?.", ["?.zip"]),
        ("this.grades.s", [".some"]),
        ("this.grades[i].", [".score"]),
        ('this["at"].getF', [".getFullYear"]),
        ("x > mini", ["minimum"]),
        ("Array.su", [".sum"]),
        ("this.at", []),
        ("other.a", []),
        ("f().pri", []),
        ("1.", []),
    ],
)
def test_suggestions(before, expected):
    assert [s.text for s in suggestions(before, Vocabulary(FIELDS, ("minimum",)))] == expected


def test_every_suggested_helper_exists():
    names = [f"{o}.{n}".lstrip(".") for o, text in COMMON_MEMBERS.items() for n in text.split()]
    source = "function (names) { return names.filter(n => eval(`typeof ${n}`) == 'undefined'); }"
    assert Interpreter().call("map", source, None, [names]) == ["emit"]  # Only a run has it.


def test_fields_and_scope_variables_are_completed(user):
    tab = user.open("Mean order by region")
    editor = tab.code["map"]
    click(tab.code.parts["scope"].toggle)
    retype(tab.code["scope"], "{threshold: 3}")
    until(user, lambda: editor.completion.vocabulary.variables == ("threshold",))
    retype(editor, "emit(this.reg\n, thr")
    press(editor, "Tab")
    type_text(editor, "); // this.")
    assert editor.code == "emit(this.region, threshold); // this."
    assert not editor.completion.is_open


def test_a_syntax_error_shows_while_typing_and_goes_when_mended(user):
    part = user.open("Students per class").code.parts["map"]
    paste(part.editor, "function () {\n  let a; let a;\n}")
    until(user, part.error_label.isVisible)
    assert part.error_label.text().startswith("line 2: ")
    assert (part.editor.underlined_line, part.editor.textCursor().atEnd()) == (2, True)
    paste(part.editor, "function () {}")
    until(user, part.error_label.isHidden)
    assert part.editor.underlined_line is None


def test_checking_syntax_runs_nothing():
    assert check_function_syntax("map", "(function () { for (;;); })()", Watch()).fault is None
    assert check_function_syntax("map", "function () {\n  emit(1, 1);\n", Watch()).fault.line == 2


def test_find_and_replace_cross_the_functions(user):
    code = user.open("Mean order by region").code
    before = code["reduce"].code
    code["map"].setFocus()
    user.press("Ctrl+H")
    type_text(code.search.wanted, "REVENUE")
    assert code.search.tally.text() == "1 of 4"
    user.press("Return")
    assert code["reduce"].textCursor().selectedText() == "revenue"
    press(code.search.wanted, "Shift+Return")
    retype(code.search.replacement, "net_revenue\n")
    assert "net_revenue" in code["map"].code
    user.click("Whole words")
    retype(code.search.wanted, "orders")
    retype(code.search.replacement, "orders.orders")
    user.click("Replace all")
    assert code.search.tally.text() == "4 replaced"
    press(code.search.wanted, "Escape")
    code["reduce"].setFocus()
    user.press("Ctrl+Z")
    assert (code["reduce"].code, code.search.isHidden()) == (before, True)


def test_zoom_reaches_every_editor(user):
    code = user.open("Students per class").code
    code["map"].setFocus()
    usual = code["map"].font().pixelSize()
    user.press("Ctrl+=")
    assert code["reduce"].font().pixelSize() == usual + 1
    user.press("Ctrl+0")
    assert code["reduce"].font().pixelSize() == usual


def test_short_functions_leave_the_room_to_the_results(user):
    tab = user.open("Students per class")
    assert tab.results.height() > tab.code.height()
    assert not any(tab.code[name].verticalScrollBar().maximum() for name in ("map", "reduce"))
    tab.code["map"].replace_code("//\n" * 12)
    user.until(lambda: tab.code.height() > tab.results.height())


def test_a_file_reloads_but_not_over_unsaved_edits(user, tmp_path):
    path, draft = tmp_path / "job.js", tmp_path / "job.tmp"
    path.write_text(SCRIPT % 1)
    user.press("Ctrl+O")
    user.pick_file(path)
    tab = user.tab
    draft.write_text(SCRIPT % 22)
    draft.replace(path)
    until(user, lambda: "22" in tab.code["map"].code)
    assert not tab.modified
    paste(tab.code["map"], "mine")
    path.write_text(SCRIPT % 333)
    until(user, lambda: "changed on disk" in tab.banner.text)
    assert tab.code["map"].code == "mine"
    click(tab.banner.button)
    assert ("333" in tab.code["map"].code, tab.modified) == (True, False)
