import pytest
from PySide6.QtWidgets import QApplication

from mapfold.core.workspace import Workspace
from mapfold.gui import theme
from mapfold.gui.console.backlog import KEPT_LINES, OutputBuffer
from tests.gui.user import PATIENCE_MS, press, rows, type_text


class Prompt:
    def __init__(self, user):
        self.user = user
        user.press("Ctrl+J")
        self.runner = user.window.console.runner
        self.text = self.runner.terminal.text

    @property
    def lines(self):
        return self.text.toPlainText().split("\n")

    def until(self, condition):
        self.user.qtbot.waitUntil(condition, timeout=PATIENCE_MS)

    def wait(self):
        self.until(lambda: not self.runner.running)
        self.user.wait()

    def enter(self, text):
        """The last line of the answer."""
        type_text(self.text, text + "\n")
        self.wait()
        return self.lines[-2]


@pytest.fixture
def prompt(user):
    return Prompt(user)


def test_input_spans_lines_and_outlasts_hiding_and_restarting(prompt, user):
    assert user.window.focusWidget() is prompt.text
    prompt.enter("function twice(n) {\nreturn 2 * n }")
    assert prompt.lines[:2] == ["> function twice(n) {", "... return 2 * n }"]
    user.press("Ctrl+J")
    assert not prompt.text.isVisible()
    user.choose("View", "Console")
    assert prompt.enter("twice(1)\ntwice(21)") == "42"  # The second is typed ahead.
    assert prompt.enter("missing + 1") == "line 1: missing is not defined"
    user.restart()
    again = Prompt(user)
    for keys in ("Up", "Up", "Ctrl+D"):
        user.press(keys)
    assert again.lines == ["> twice(21)"]
    user.press("Ctrl+C")
    assert again.lines == ["> "]
    again.enter("quit()")
    assert not again.text.isVisible()


def test_passwords_stay_out_of_the_workspace(prompt, user):
    for text in ["db.auth('a', 'pw')", "connect('x', 'a', 'pw')", "'mongodb://a:pw@x'", "db.auth"]:
        prompt.enter(text)
    for text in ["p = 'pw'", "db.users.insert({\nname: 'a',\npassword: p})"]:
        prompt.enter(text)
    assert user.window.state.workspace.inputs() == ["db.auth"]
    user.press("Up")
    assert prompt.lines[-1] == "> db.auth"


def test_code_is_coloured_in_both_themes_and_output_is_plain(prompt, user):
    def colours(line):
        block = prompt.text.document().findBlockByNumber(line)
        return [each.format.foreground().color().name() for each in block.layout().formats()]

    assert prompt.enter(r'print("<b>var</b> \x1b[2J 1")') == "<b>var</b> \x1b[2J 1"
    for name in ("Dark theme", "Light theme"):
        user.choose("View", name)
        assert theme.colour("string").name() in colours(0)
        assert colours(1) == []
        assert prompt.text.document().defaultFont().families() == theme.code_font().families()


def test_tab_completes_collections_methods_and_fields(prompt, user):
    type_text(prompt.text, "db.stu\t.findO\t")
    prompt.until(lambda: prompt.lines[-1].startswith("> db.student_scores.findOne"))
    user.press("Esc")
    type_text(prompt.text, "db.orders.find({reg\t")
    prompt.until(lambda: prompt.lines[-1].startswith("> db.orders.find({region"))
    user.press("Esc")
    type_text(prompt.text, "db.orders.insert\t")
    prompt.until(lambda: QApplication.activePopupWidget() is not None)
    popup = QApplication.activePopupWidget()
    type_text(popup, "M")
    press(popup, "Return")
    assert prompt.lines[-1].startswith("> db.orders.insertMany")


def test_the_window_follows_each_input_which_is_one_step_to_undo(prompt, user):
    prompt.enter("db.notes.insert({_id: 1})")
    tab = user.open("notes")
    prompt.text.setFocus()
    prompt.enter("db.notes.insert({_id: 2}); db.other.insert({}); throw 'late'")
    assert {"notes 2", "other 1"} <= set(user.listed)
    assert rows(tab.view) == [["1"], ["2"]]
    type_text(prompt.text, "x")
    user.press("Ctrl+Z")
    assert prompt.lines[-1] == "> "
    assert "notes 2" in user.listed
    user.press("Ctrl+Z")
    assert "notes 1" in user.listed
    assert "other 1" not in user.listed


def test_a_pasted_transcript_runs_and_opens_as_a_job(prompt, user):
    QApplication.clipboard().setText(
        "> m = function () {\n... emit(this.region, 1);\n... }\n"
        "> r = function (key, values) { return Array.sum(values) }\n"
        '> db.orders.mapReduce(m, r, {out: "sums"})\n'
    )
    user.choose("Edit", "Paste")
    prompt.enter("")
    user.click("Open as job")
    user.settle()
    job = user.tab.document.job
    assert (job.collection, job.out_collection) == ("orders", "sums")
    assert "emit(this.region, 1)" in job.map
    assert user.stored("sums")


def test_stopping_a_call_keeps_the_variables(prompt, user):
    prompt.enter("kept = 7")
    endless = "function () { for (;;) print('begun'); }"
    type_text(prompt.text, f"db.orders.mapReduce({endless}, function () {{}}, 'x')\n")
    prompt.until(lambda: "begun" in prompt.lines)
    user.click("Stop")
    prompt.wait()
    assert prompt.enter("kept") == "7"


def test_endless_output_can_be_stopped(prompt, user):
    type_text(prompt.text, "for (var n = 0; ; n++) print('line\\n'.repeat(99))\n")
    prompt.until(lambda: prompt.text.blockCount() >= KEPT_LINES)
    press(prompt.text, "Ctrl+C")
    prompt.wait()
    assert prompt.lines[-2].startswith("stopped")
    assert len(prompt.lines) <= KEPT_LINES


def test_stopping_pure_javascript_restarts_the_shell(prompt, user):
    prompt.enter("n = 1")
    type_text(prompt.text, "print('begun'); while (true);\n")
    prompt.until(lambda: "begun" in prompt.lines)
    press(prompt.text, "Ctrl+C")
    prompt.wait()
    assert "restarted" in prompt.lines[-2]
    assert prompt.enter("typeof n") == "undefined"


def test_closing_the_window_ends_a_running_input(prompt, user):
    type_text(prompt.text, "while (true);\n")
    user.window.close()
    user.click("Stop and close", wait=False)
    prompt.until(lambda: not user.windows.all)
    with Workspace(user.path) as workspace:
        assert workspace.inputs() == ["while (true);"]


def test_a_backlog_says_what_it_leaves_out():
    output = OutputBuffer()
    output.add("\n".join(map(str, range(KEPT_LINES + 2))))
    output.add("x" * 10_001)
    lines = [line for portion in iter(output.take, []) for line in portion]
    assert lines[:2] == ["… 3 lines not shown", "3"]
    assert lines[-1] == "x" * 10_000 + "… 1 character not shown"


def test_cls_clears_what_came_before_it(prompt):
    prompt.enter("'old'")
    prompt.enter("print('gone'); cls(); print('kept')")
    assert prompt.lines == ["kept", "> "]
    type_text(prompt.text, "cls\n")
    prompt.wait()
    assert prompt.lines == ["> "]


def test_it_fills_the_window_and_sends_a_result_to_a_table(prompt, user):
    window = user.window
    assert not window.console.as_table.isEnabled()
    user.press("Ctrl+Shift+J")
    prompt.until(lambda: window.console.size() == window.frame.size())
    prompt.enter("[{a: 1, b: 2}, {a: 3, b: 4}]")
    type_text(prompt.text, "half typed")
    window.console.as_table.click()
    prompt.wait()
    tab = window.tabs.current
    assert rows(tab.view) == [["1", "2"], ["3", "4"]]
    assert tab.isVisible()
    assert window.browser.isVisible()
    assert prompt.lines[-1] == "> half typed"
    assert window.focusWidget() is prompt.text
    user.press("Ctrl+Shift+J")
    assert not tab.isVisible()
    user.press("Ctrl+J")
    assert tab.isVisible()
    user.restart()
    assert user.window.tabs.all == []
