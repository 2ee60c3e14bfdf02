from datetime import datetime

import pytest
from bson import Decimal128, Int64
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QApplication

from mapfold.core.browsing.cells import cell_text, columns_of
from mapfold.core.browsing.rows import Rows
from mapfold.core.browsing.sources import PAGE_SIZE
from mapfold.core.values.types import MISSING
from mapfold.gui.documents.view import DocumentView
from mapfold.gui.state.tasks import Tasks
from tests.gui.user import click, headers, press, rows


@pytest.fixture
def show(qtbot):
    tasks = Tasks()
    view = DocumentView(tasks)
    qtbot.addWidget(view)
    view.resize(800, 400)
    with qtbot.waitActive(view):
        view.show()

    def show(documents):
        with qtbot.waitSignal(view.model.loaded):
            view.load(Rows(documents), ("Empty", "Add some."))
        view.setFocus()
        return view

    yield show
    tasks.close()


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (None, "null"),
        (MISSING, "–"),
        ("", '""'),
        (Int64(2**63 - 1), "9223372036854775807"),
        (3.0, "3"),
        (1e300, "1e+300"),
        (Decimal128("0.10"), "0.10"),
        (datetime(2025, 1, 2, 3, 4, 5, 6000), "2025-01-02T03:04:05.006Z"),
        ("a\nb", "a↵b"),
        ([1, "a"], '[1, "a"]'),
        ("x" * 10_000, "x" * 200 + "…"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_cell_text(value, text):
    assert cell_text(value) == text


def test_nested_objects_spread_into_columns(show):
    view = show([{"_id": {"a": 1, "b": 2}, "value": {"n": 3}}, {"_id": {"a": 4}, "value": 5}])
    assert headers(view) == ["_id.a", "_id.b", "value", "value.n"]
    assert rows(view) == [["1", "2", "{n: 3}", "3"], ["4", "–", "5", "–"]]


def test_an_object_keyed_by_data_stays_one_column():
    assert columns_of([{"value": {f"word{n}": 1}} for n in range(100)]) == [("value",)]


def test_numbers_align_right_and_null_differs_from_the_word(show):
    model = show([{"n": 1, "word": "null", "nothing": None}]).model
    number, word, nothing = (model.index(0, n) for n in range(3))
    assert number.data(Qt.ItemDataRole.TextAlignmentRole) & Qt.AlignmentFlag.AlignRight
    assert word.data(Qt.ItemDataRole.TextAlignmentRole) & Qt.AlignmentFlag.AlignLeft
    assert nothing.data(Qt.ItemDataRole.FontRole).italic()
    assert word.data(Qt.ItemDataRole.FontRole) is None


def test_markup_in_a_tooltip_stays_text(show):
    tip = show([{"a": "<b>x</b> &amp;"}]).model.index(0, 0).data(Qt.ItemDataRole.ToolTipRole)
    assert QTextDocumentFragment.fromHtml(tip).toPlainText() == 'string: "<b>x</b> &amp;"'


def test_scrolling_reads_further_pages_and_their_columns(show, qtbot):
    view = show([{"n": n} for n in range(PAGE_SIZE)] + [{"late": True}])
    assert (view.model.rowCount(), headers(view)) == (PAGE_SIZE, ["n"])
    with qtbot.waitSignal(view.model.rowsInserted):
        view.table.scrollToBottom()
    assert rows(view)[-1] == ["–", "true"]


def test_a_header_sorts_every_row_in_bson_order_and_back(show, qtbot):
    view = show([{"n": 5}, *({"n": n} for n in range(2 * PAGE_SIZE)), {"n": "a"}, {"n": None}])
    for first in ("null", '"a"', "5"):
        with qtbot.waitSignal(view.model.loaded):
            click(view.table.horizontalHeader().viewport(), QPoint(30, 10))
        assert rows(view)[0] == [first]


def test_copied_cells_paste_as_cells(show):
    view = show([{"a": "x\ty", "b": None}, {"a": "z" * 300}])
    view.table.selectAll()
    view.table.copy()
    assert QApplication.clipboard().text() == f'"x\ty"\tnull\n{"z" * 300}\t'


def test_return_shows_the_whole_document(show):
    view = show([{"n": 0, "a": [1.0, Int64(2)]}, {"a": 3}])
    view.table.setCurrentIndex(view.model.index(0, 0))
    press(view.table, "Return")
    assert view.detail.listing.toPlainText() == '{n: 0, a: [1.0, NumberLong("2")]}'
    press(view.table, "Down")
    assert view.detail.listing.toPlainText() == "{a: 3}"


def test_no_documents_shows_the_advice(show):
    view = show([])
    assert view.placeholder.isVisible()
    assert view.placeholder.advice.text() == "Add some."


def test_the_model_keeps_qts_rules(show, qtmodeltester):
    qtmodeltester.check(show([{"a": 1, "b": {"c": None}}, {"d": "x"}]).model)
