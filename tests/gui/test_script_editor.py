import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QEvent, QPoint, QSettings, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip

from mapfold.gui.actions import Action
from mapfold.gui.editor.band_view import BandView
from mapfold.gui.editor.bands import EditorBand
from mapfold.gui.editor.gutter import visible_lines
from mapfold.gui.editor.marks import Mark
from mapfold.gui.editor.script_editor import ScriptEditor
from tests.gui.user import click, paste, press, retype, type_text

SCRIPT = """var RATE = 2; // 😀
var map = function () {
  emit(this.city, RATE);
};
db.orders.mapReduce(map, function (key, values) {
  return Array.sum(values);
}, {
  out: "totals"
});
"""
BANDS = [
    EditorBand("map", "Map", 2, 4),
    EditorBand("call", "Call", 5, 9),
    EditorBand("reduce", "Reduce", 5, 7),
]


@pytest.fixture
def script(qtbot):
    script = ScriptEditor()
    qtbot.addWidget(script)
    script.resize(600, 620)
    script.set_text(SCRIPT)
    script.set_bands(BANDS)
    with qtbot.waitActive(script):
        script.show()
    script.setFocus()
    yield script
    QToolTip.hideText()
    QSettings().clear()


def do(script, action):
    script.enabled_actions()[action]()


def shown(script):
    return [line.number for line in visible_lines(script.editor)]


def spans(script):
    return [(band.first_line, band.last_line) for band in script.bands]


def put_caret(script, before):
    cursor = script.editor.document().find(before)
    cursor.setPosition(cursor.selectionStart())
    script.editor.setTextCursor(cursor)


def highlighted(script):
    marks = script.editor.extraSelections()
    return [mark.cursor.selectedText() for mark in marks if len(mark.cursor.selectedText()) > 1]


texts = st.lists(
    st.sampled_from(
        [*"a \t\n\r\0\u00a0\u2028\u2029\ufeff\ufffe\ufffc\ufdd0\ufdd1␍\ue000😀", "\r\n"]
    )
).map("".join)


@settings(
    max_examples=200, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(texts, texts)
def test_text_is_kept_exactly(script, first, second):
    script.set_text(first)
    assert script.text == first
    script.replace_text(second)
    assert script.text == second


def test_typing_and_the_clipboard_keep_line_ends_and_spaces(script):
    script.set_text("a\u00a0b\r\n")
    press(script.editor, "Ctrl+A, Ctrl+X, Ctrl+V, Ctrl+V")
    type_text(script.editor, "c\n")
    assert script.text == "a\u00a0b\r\na\u00a0b\r\nc\r\n"


def test_only_changes_are_announced(script, qtbot):
    with qtbot.assertNotEmitted(script.edited):
        script.set_text(SCRIPT * 2)
        script.replace_text(SCRIPT * 2)
        script.set_bands(BANDS)
        do(script, Action.FOLD)
        script.grab()
    assert not script.editor.document().isUndoAvailable()
    with qtbot.waitSignal(script.edited):
        type_text(script.editor, "a")


def test_replacing_keeps_the_caret_the_view_and_the_folds(script):
    text = SCRIPT + "".join(f"f({n});\n" for n in range(200))
    script.replace_text(text)
    script.go_to_line(3)
    do(script, Action.FOLD)
    script.go_to_line(100)
    top = shown(script)[0]
    script.replace_text("// a\n" + text.replace("RATE", "R").replace("f(199)", "g()"))
    assert (script.caret_line, shown(script)[0]) == (101, top + 1)
    script.go_to_line(1)
    assert shown(script)[:4] == [1, 2, 3, 6]
    script.editor.undo()
    assert script.text == text


def test_replacing_is_a_step_apart_from_typing(script):
    script.set_text("")
    type_text(script.editor, "a")
    script.replace_text("ab")
    type_text(script.editor, "c")
    steps = []
    for _ in range(2):
        script.editor.undo()
        steps.append(script.text)
    assert steps == ["ab", "a"]


def test_bands_follow_edits(script):
    script.go_to_line(2)
    type_text(script.editor, "\n")
    assert spans(script) == [(3, 5), (6, 10), (6, 8)]
    press(script.editor, "End")
    type_text(script.editor, "\nif (")
    assert spans(script) == [(3, 6), (7, 11), (7, 9)]
    script.go_to_line(6)
    press(script.editor, "Shift+Down, Delete")
    assert spans(script) == [(3, 5), (6, 10), (6, 8)]
    press(script.editor, "Ctrl+A, Delete")
    assert script.bands == []


def test_folds_nest_and_outlast_new_bands(script):
    script.go_to_line(6)
    do(script, Action.FOLD)
    assert (shown(script), script.caret_line) == ([1, 2, 3, 4, 5, 8, 9, 10], 5)
    do(script, Action.FOLD)
    script.set_bands(BANDS)
    assert shown(script) == [1, 2, 3, 4, 5, 10]
    do(script, Action.UNFOLD)
    assert len(shown(script)) == 10


def test_a_fold_leaves_the_line_that_the_next_band_starts_on(script):
    script.set_bands([EditorBand("map", "Map", 2, 5), EditorBand("reduce", "Reduce", 5, 7)])
    do(script, Action.FOLD)
    assert shown(script) == [1, 2, 5, 8, 9, 10]


def test_the_gutter_s_arrow_folds(script):
    gutter = script.editor.gutter
    arrow = QPoint(gutter.width() - 8, list(visible_lines(script.editor))[1].area.center().y())
    click(gutter, arrow)
    assert shown(script)[:3] == [1, 2, 5]
    click(gutter, arrow)
    assert len(shown(script)) == 10


def test_the_caret_a_search_and_a_new_mark_open_a_fold(script):
    def search():
        do(script, Action.FIND)
        type_text(script.search.wanted, "city")

    marks = [Mark(3, "hint", "Look")]
    for enter in (lambda: script.go_to_line(3), search, lambda: script.set_marks(marks)):
        script.go_to_line(1)
        do(script, Action.FOLD)
        assert 3 not in shown(script)
        enter()
        assert 3 in shown(script)
    do(script, Action.FOLD)
    script.set_marks(marks)
    assert 3 not in shown(script)


def test_labels_cost_no_height(script):
    script.set_text("f();\n" * 100)
    script.set_bands([EditorBand("stage", "$match", n, n + 1) for n in range(1, 99, 2)])
    assert shown(script)[:32] == list(range(1, 33))


def test_marks_follow_edits_and_tell_their_message_as_text(script):
    script.set_marks([Mark(3, "hint", "<b>a</b>"), Mark(3, "error", "b"), Mark(99, "warning", "c")])
    type_text(script.editor, "\n")
    assert [(mark.line, mark.message) for mark in script.marks] == [
        (4, "b"),
        (4, "<b>a</b>"),
        (11, "c"),
    ]
    assert "emit(this.city, RATE);" in highlighted(script)
    place = list(visible_lines(script.editor))[3].area.center()
    QApplication.sendEvent(script.editor.viewport(), QHelpEvent(QEvent.Type.ToolTip, place, place))
    assert "b\n&lt;b&gt;a" in QToolTip.text()
    do(script, Action.NEXT_MARK)
    assert script.caret_line == 4


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ('f([{a: "b', 'f([{a: "b"}])'),
        ("f('a', \"it's (\", `b`)", None),
        ('"a\\"b" // (it\'s', None),
        ("/\\(/.test(a[0])", None),
        ("f(function () {\ng();\n});", "f(function () {\n  g();\n});"),
        ("if (a) {\nb; }", "if (a) {\n  b; }"),
    ],
)
def test_pairs_close_and_are_typed_over(script, typed, text):
    script.set_text("")
    type_text(script.editor, typed)
    assert script.text == (text or typed)


def test_pairs_are_erased_together_and_surround_a_selection(script):
    script.set_text("")
    type_text(script.editor, 'a(["')
    press(script.editor, "Backspace, Backspace, Backspace, Ctrl+A")
    type_text(script.editor, '("')
    assert script.text == '("a")'
    press(script.editor, "End, Left")
    type_text(script.editor, ")")
    assert script.text == '("a"))'


def test_the_text_s_own_indent_is_used(script):
    script.set_text("if (a) {\n\tb;\n}\n")
    press(script.editor, "Ctrl+End")
    type_text(script.editor, "{\nc")
    assert script.text.endswith("{\n\tc\n}")


def test_fields_are_those_of_the_line(script):
    script.set_fields(
        lambda line: {"items": ["array"], "items.sku": ["string"]} if line < 5 else {}
    )
    script.go_to_line(3)
    type_text(script.editor, "this.items.forEach(g => g.\n + RA\n);")
    assert "this.items.forEach(g => g.sku + RATE);" in script.text
    script.go_to_line(6)
    type_text(script.editor, "this.")
    assert not script.editor.completion.is_open


def test_going_to_a_definition_and_back(script, qtbot):
    put_caret(script, "RATE)")
    do(script, Action.GO_TO_DEFINITION)
    assert script.editor.textCursor().position() == 4
    do(script, Action.GO_BACK)
    assert script.caret_line == 3
    put_caret(script, "map, ")
    place = script.editor.cursorRect().center() + QPoint(8, 0)
    control = Qt.KeyboardModifier.ControlModifier
    QTest.mouseClick(script.editor.viewport(), Qt.MouseButton.LeftButton, control, place)
    assert (script.caret_line, script.editor.textCursor().positionInBlock()) == (2, 4)
    put_caret(script, "emit")
    with qtbot.waitSignal(script.definition_wanted) as wanted:
        do(script, Action.GO_TO_DEFINITION)
    assert wanted.args == ["emit"]


def test_going_to_a_line(script):
    do(script, Action.GO_TO_LINE)
    type_text(script.line_prompt.number, "x6\n")
    assert (script.caret_line, script.editor.hasFocus()) == (6, True)
    assert script.line_prompt.isHidden()


def test_format_is_one_step_and_says_why_it_refuses(script, qtbot):
    script.set_text("a=1\r\nif(a){\r\nb}")
    script.go_to_line(3)
    do(script, Action.FORMAT)
    assert (script.text, script.caret_line) == ("a = 1\r\nif (a) {\r\n  b\r\n}", 3)
    script.editor.undo()
    assert script.text == "a=1\r\nif(a){\r\nb}"
    script.set_text("a=(")
    with qtbot.waitSignal(script.notified) as told:
        do(script, Action.FORMAT)
    assert (script.text, "line 1" in told.args[0]) == ("a=(", True)


def test_finding_floats_counts_and_highlights(script):
    place = script.editor.geometry()
    do(script, Action.FIND)
    bar = script.search
    type_text(bar.wanted, "MAP")
    assert (bar.tally.text(), highlighted(script)) == ("1 of 3", ["map"] * 3)
    press(bar.wanted, "Shift+Return")
    assert bar.tally.text() == "3 of 3"
    press(bar.wanted, "Alt+W")
    assert bar.tally.text() == "2 of 2"
    press(bar.wanted, "Alt+A")
    assert (bar.tally.text(), script.editor.geometry()) == ("No matches", place)
    retype(bar.wanted, "map")
    script.setFocus()
    press(script.editor, "Escape")
    assert (bar.isHidden(), highlighted(script), script.editor.hasFocus()) == (True, [], True)


def test_replacing_with_groups(script):
    script.set_text("😀 a.b c.d\ne.f")
    do(script, Action.REPLACE)
    bar = script.search
    click(bar.is_pattern)
    type_text(bar.wanted, r"(\w)\.(?<key>\w)")
    retype(bar.replacement, "$<key>.$1.$sum$3\n")
    assert (script.text, bar.tally.text()) == ("😀 b.a.$sum$3 c.d\ne.f", "2 of 3")
    retype(bar.wanted, "^")
    retype(bar.replacement, r"//\t")
    press(bar.replacement, "Alt+Return")
    assert (script.text.count("//\t"), bar.tally.text()) == (2, "2 replaced")
    script.editor.undo()
    assert "//" not in script.text


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("(a|aa)+$", "takes too long"), ("(a{9999}){9999}", "too large"), ("(a", "invalid")],
)
def test_a_bad_pattern_is_explained(script, pattern, message):
    script.set_text("a" * 80 + "b")
    do(script, Action.FIND)
    click(script.search.is_pattern)
    script.search.wanted.setText(pattern)
    assert message in script.search.error.text()


def test_a_quoted_function_is_pasted_as_code_and_undo_gives_the_quotes(script):
    quoted = '$map = new MongoCode("function () { emit(\\"😀\\", $n); }");'
    paste(script.editor, quoted)
    assert script.text == 'var map = function () { emit("😀", ${n}); };'
    press(script.editor, "Ctrl+Z")
    assert script.text == quoted
    for start, text in (("f(", 'f(function () { emit("😀", ${n}); }'), ("// ", f"// {quoted}")):
        script.set_text(start)
        press(script.editor, "End, Ctrl+V")
        assert script.text == text


def test_wrapping_is_remembered(script, qtbot):
    do(script, Action.WRAP_LINES)
    other = ScriptEditor()
    qtbot.addWidget(other)
    other.set_text("word " * 200)
    other.show()
    other.grab()
    assert other.editor.line(1).layout().lineCount() > 1


def test_read_only_text_can_be_searched_but_not_changed(script):
    script.editor.setReadOnly(True)
    type_text(script.editor, "(a\n")
    paste(script.editor, "b")
    assert script.text == SCRIPT
    actions = script.enabled_actions().keys()
    assert Action.FIND in actions
    assert actions.isdisjoint({Action.REPLACE, Action.FORMAT, Action.TOGGLE_COMMENT})


def test_a_label_never_covers_code(script):
    long = "f(" + "1, " * 80 + ");\n"
    script.set_text(long * 4 + "g();\n" + long * 3)
    script.set_bands([EditorBand("map", "Map", 2, 5), EditorBand("call", "Call", 7, 7)])
    script.grab()
    [(area, live)] = script.findChild(BandView).buttons
    assert live.band.label == "Map"
    assert list(visible_lines(script.editor))[4].area.contains(area.center())


def test_typing_past_the_edge_scrolls_a_little_and_a_short_line_scrolls_back(script):
    script.set_text("\n" + "x" * 300)
    editor = script.editor
    bar = editor.horizontalScrollBar()
    for _ in range(200):
        if not bar.value():
            type_text(editor, "1")
    assert 0 < bar.value() < editor.viewport().width() / 8
    assert editor.viewport().rect().contains(editor.cursorRect().center())
    press(editor, "Home")
    assert bar.value() == 0
