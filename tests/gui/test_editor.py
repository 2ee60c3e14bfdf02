import pytest
from PySide6.QtGui import QTextCursor

from mapfold.gui import theme
from mapfold.gui.editor.editor import CodeEditor
from tests.gui.user import press, type_text


@pytest.fixture
def editor(qtbot):
    editor = CodeEditor("map")
    qtbot.addWidget(editor)
    with qtbot.waitActive(editor):
        editor.show()
    return editor


def coloured(editor, kind):
    """The pieces of text that are drawn in the colour for `kind`."""
    pieces = []
    editor.grab()  # Lines are coloured as they are painted.
    for number in range(editor.blockCount()):
        block = editor.document().findBlockByNumber(number)
        for span in block.layout().formats():
            if span.format.foreground().color() == theme.colour(kind):
                cursor = QTextCursor(block)
                cursor.setPosition(block.position() + span.start)
                end = cursor.position() + span.length
                cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
                pieces.append(cursor.selectedText())
    return pieces


def matched_brackets(editor):
    marks = editor.extraSelections()
    return sorted(mark.cursor.selectionStart() for mark in marks if mark.cursor.hasSelection())


def test_typing_indents_blocks(editor):
    type_text(editor, "function () { // {\nif (x) {\nemit(1, 1);\n}\n}")
    assert editor.code == "function () { // {\n  if (x) {\n    emit(1, 1);\n  }\n}"


def test_return_between_brackets_opens_them(editor):
    type_text(editor, "f({})")
    press(editor, "Left, Left, Return")
    type_text(editor, "a")
    assert editor.code == "f({\n  a\n})"


def test_a_bracket_in_a_string_does_not_indent(editor):
    type_text(editor, 'x = "{"\ny')
    assert editor.code == 'x = "{"\ny'


def test_tab_shifts_the_selected_lines(editor):
    editor.replace_code("a\n  b")
    press(editor, "Ctrl+A, Tab")
    assert editor.code == "  a\n    b"
    press(editor, "Backtab, Backtab")
    assert editor.code == "a\nb"


def test_commenting_toggles_and_undoes_in_one_step(editor):
    code = "  a\n\n    b"
    editor.replace_code(code)
    editor.selectAll()
    editor.toggle_comment()
    assert editor.code == "  // a\n\n  //   b"
    editor.toggle_comment()
    assert editor.code == code
    press(editor, "Ctrl+Z")
    assert editor.code == "  // a\n\n  //   b"


def test_colours_cross_lines_and_wide_characters(editor):
    editor.replace_code('emit("😀", 12); /* a\nreturn */ return `b\nc`;')
    assert coloured(editor, "builtin") == ["emit"]
    assert coloured(editor, "number") == ["12"]
    assert coloured(editor, "comment") == ["/* a", "return */"]
    assert coloured(editor, "keyword") == ["return"]
    assert "".join(coloured(editor, "string")) == '"😀"`bc`'


def test_brackets_match_past_strings_and_comments(editor):
    code = '{ "}" // }\n {} }'
    editor.replace_code(code)
    assert matched_brackets(editor) == [0, len(code) - 1]
    press(editor, "Ctrl+End, Left, Left")
    assert matched_brackets(editor) == [12, 13]


def test_a_fault_is_marked_until_the_next_edit(editor):
    editor.replace_code("a\nb\nc")
    editor.mark_fault(2)
    press(editor, "Up")
    assert editor.faulty_line == 2
    type_text(editor, "x")
    assert editor.faulty_line is None


def test_a_no_break_space_survives(editor):
    editor.replace_code('"a\u00a0b"')
    assert editor.code == '"a\u00a0b"'
