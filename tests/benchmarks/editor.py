"""The processor time that the script editor takes for a key and for a command, painting included.

python -m tests.benchmarks.editor [--lines 5000]
"""

import argparse
import statistics
import tempfile
import time

from PySide6.QtCore import QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mapfold.gui import app
from mapfold.gui.actions import Action
from mapfold.gui.editor.bands import EditorBand
from mapfold.gui.editor.script_editor import ScriptEditor

FUNCTION = """// Step %d of the night's work.
var map%d = function () {
  var total = {count: 0, sum: 0, label: "orders"};
  for (var i = 0; i < this.items.length; i++) {
    var item = this.items[i];
    if (item.price > 10) total.sum += item.price * item.qty;
  }
  emit(this.city, total);
};

"""
FIELDS = {"items": ["array"], "items.price": ["double"], "items.qty": ["int"]}
TYPED = "if (item.price > total.sum) {\nemit(item.qty, [total.count]);\n}\n"


def milliseconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    QApplication.processEvents()
    return (time.process_time() - start) * 1000


def report_keys(name, script, text):
    keys = [Qt.Key.Key_Return if key == "\n" else key for key in text]
    times = [milliseconds(QTest.keyClick, script.editor, key) for key in keys]
    print(f"{name}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")


def measure(lines):
    text = "".join(FUNCTION % (number, number) for number in range(lines // 10))
    script = ScriptEditor()
    script.resize(620, 620)
    script.show()
    QTest.qWaitForWindowActive(script)
    script.set_fields(lambda line: FIELDS)
    print(f"open: {milliseconds(script.set_text, text):.0f} ms")
    bands = [EditorBand("map", "Map", line, line + 7) for line in range(2, lines, 100)]
    print(f"set {len(bands)} bands: {milliseconds(script.set_bands, bands):.0f} ms")
    script.go_to_line(lines // 20 * 10 + 6)
    report_keys("the first suggestion", script, "item.q\n;\n")
    report_keys("a key", script, TYPED * 3)
    report_keys("opening and closing a comment", script, "/* a */\n")
    script.editor.insertPlainText("if (a) {\n")
    report_keys("a key, with a brace left open", script, TYPED)
    script.editor.insertPlainText("}")
    for action in (Action.GO_TO_DEFINITION, Action.FOLD, Action.FORMAT):
        print(f"{action.name.lower()}: {milliseconds(script.enabled_actions()[action]):.0f} ms")
    report_keys("a key, with a fold", script, TYPED)
    script.enabled_actions()[Action.FIND]()
    print(f"find: {milliseconds(script.search.wanted.setText, 'item'):.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=5000)
    application = QApplication([])
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        app.prepare()
        measure(parser.parse_args().lines)
