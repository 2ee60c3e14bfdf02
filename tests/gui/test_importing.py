import os
from dataclasses import fields
from datetime import datetime
from zipfile import ZipFile

import pytest
from bson import ObjectId, encode
from PySide6.QtCore import QMimeData, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QLabel
from xlsxwriter import Workbook

from mapfold.core.advice import Advice, Note
from mapfold.core.transfer.options import ImportOptions
from mapfold.gui.transfer.advice import reworded
from mapfold.gui.transfer.column_edits import HeadingEditor
from tests.gui.user import click, press, retype, select


@pytest.fixture
def drop(user, tmp_path):
    def drop(text, name="data.csv", encoding="utf-8"):
        (path := tmp_path / name).write_text(text, encoding)
        return user.drop(path)

    return drop


def shown(dialog):
    grid = dialog.grid
    columns = range(grid.columnCount())
    return [[grid.item(row, n).text() for n in columns] for row in range(1, grid.rowCount())]


def visible(dialog):
    return [option for option, control in dialog.reading.controls.items() if control.isVisible()]


def test_a_clean_file_takes_one_key(user, drop):
    dialog = drop("zip,a.b,tags[0]\n00501,2,x\n")
    assert shown(dialog) == [["00501", "2", "x"]]
    assert [c.kind.currentText() for c in dialog.grid.controls.values()] == [
        "Text",
        "Number",
        "Text",
    ]
    assert visible(dialog) == ["separator", "header_row"]
    press(dialog, "Return")
    user.wait()
    assert user.stored("data") == [{"zip": "00501", "a": {"b": 2}, "tags": ["x"]}]
    assert user.titles == ["data"]


def test_a_type_is_changed_and_a_wrong_one_undone(user, drop):
    dialog = drop("n,word\n1,x\n")
    for column, kind in (("n", "Text"), ("word", "Number")):
        select(dialog.grid.controls[column].kind, kind)
        user.wait()
    assert "is no number" in dialog.banner.text
    assert not dialog.import_button.isEnabled()
    assert [n for n, c in dialog.grid.controls.items() if c.kind.property("faulty")] == ["word"]
    assert not dialog.reading.controls["missing"].property("faulty")
    select(dialog.grid.controls["word"].kind, "Text")
    user.wait()
    retype(dialog.destination.name, "mine")
    user.click("Import")
    assert user.stored("mine") == [{"n": "1", "word": "x"}]


@pytest.mark.parametrize(
    ("text", "option", "answer", "stored"),
    [
        ("a;b\n1,234;x\n", "decimal", "Comma (1.234,5)", {"a": 1.234, "b": "x"}),
        ("a,b;c\nx,y;z\n", "separator", "Semicolon", {"a,b": "x,y", "c": "z"}),
    ],
)
def test_a_doubt_points_at_its_control(user, drop, text, option, answer, stored):
    dialog = drop(text)
    control = dialog.reading.controls[option]
    assert (control.isVisible(), control.property("faulty")) == (True, True)
    assert control.accessibleName() in dialog.banner.text
    assert not dialog.import_button.isEnabled()
    select(control, answer)
    user.wait()
    user.click("Import")
    assert user.stored("data") == [stored]


def test_notes_bring_out_their_controls(user, drop):
    dialog = drop("day,town\n03/04/2025,Besançon été\n", encoding="cp1252")
    assert {"encoding", "date_order"} <= set(visible(dialog))
    select(dialog.reading.controls["date_order"], "Day first (31/12)")
    user.wait()
    user.click("Import")
    assert user.stored("data") == [{"day": datetime(2025, 4, 3), "town": "Besançon été"}]
    assert "Windows-1252" in user.window.banner.text


def test_a_table_without_a_header(user, drop):
    dialog = drop("1,2\n3,4\n")
    press(dialog.reading.controls["header_row"], "Up")
    user.wait()
    assert shown(dialog) == [["1", "2"], ["3", "4"]]


@pytest.mark.parametrize(
    ("answer", "listed"),
    [
        ("Keep both", "student_scores_2 1"),
        ("Add to it", "student_scores 41"),
        ("Replace it", "student_scores 1"),
    ],
)
def test_a_name_that_is_taken(user, drop, answer, listed):
    dialog = drop("class,score\nMusic,90\n", "student_scores.csv")
    assert dialog.destination.outcome.text() == "Creates “student_scores_2”."
    select(dialog.destination.clash, answer)
    user.click("Import")
    assert listed in user.listed


def test_a_taken_id_brings_the_dialog_back(user, drop):
    dialog = drop('{"_id": 1}\n{"_id": 99}\n', "student_scores.jsonl")
    select(dialog.destination.clash, "Add to it")
    user.click("Import")
    assert "“If an _id exists: Skip”" in user.dialog.banner.text
    assert "student_scores 40" in user.listed
    select(dialog.destination.on_duplicate, "Skip the new one")
    user.click("Import")
    assert "student_scores 41" in user.listed


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("data.csv", "Order No.,x,n\n a ,b,1\n"),
        ("data.json", '{"Order No.": " a ", "x": 1, "n": 1}'),
    ],
)
def test_columns_are_renamed_left_out_retyped_and_trimmed(user, drop, name, text):
    dialog = drop(text, name)
    click(dialog.grid.controls["Order No."].rename)
    editor = dialog.grid.findChild(HeadingEditor)
    retype(editor, "order")
    press(editor, "Return")
    user.wait()
    for column, kind in (("x", "Leave out"), ("n", "Text")):
        select(dialog.grid.controls[column].kind, kind)
        user.wait()
    user.click("More options")
    dialog.reading.controls["trim"].click()
    user.wait()
    assert shown(dialog)[0][::2] == ["a", "1"]
    user.click("Import")
    assert user.stored("data") == [{"order": "a", "n": "1"}]


def test_the_likely_records_are_preselected(user, drop):
    dialog = drop('{"page": 1, "data": [{"a": 1}, {"a": 2}]}', "reply.json")
    assert shown(dialog) == [["1"], ["2"]]
    select(dialog.reading.controls["records"], "The whole file")
    user.wait()
    user.click("Import")
    assert user.stored("reply") == [{"page": 1, "data": [{"a": 1}, {"a": 2}]}]


def test_pasted_text_is_mended_in_place(user):
    QApplication.clipboard().setText('{"a": 1')
    user.choose("Edit", "Paste as collection")
    QApplication.clipboard().clear()
    assert not user.dialog.import_button.isEnabled()
    user.dialog.text.appendPlainText("}")
    user.wait()
    user.click("Import")
    assert user.stored("pasted") == [{"a": 1}]


def test_the_files_of_a_pack_are_chosen(user, tmp_path):
    with ZipFile(path := tmp_path / "all.zip", "w") as pack:
        for name in ("a.csv", "b.csv", "c.csv"):
            pack.writestr(name, "kind\ncat\n")
    user.drop(path).list.item(1).setCheckState(Qt.CheckState.Unchecked)
    user.click("Import")
    assert user.listed[2:5] == ["a 1", "c 1", "orders 600"]


def test_all_remaining_files_are_imported_and_a_doubtful_one_is_shown(user, tmp_path):
    texts = {"a.csv": "k\nx\n", "b.csv": "1,2\n3,4\n", "orders.csv": "k\nx\n"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    user.drop(*(tmp_path / name for name in texts))
    user.click("Import all 3")
    assert {"a 1", "orders 600", "orders_2 1"} <= set(user.listed)
    assert user.dialog.heading.text() == "b.csv"


def test_importing_all_keeps_the_notes_on_each_file(user, tmp_path):
    for name in ("a", "b", "c"):
        (tmp_path / f"{name}.csv").write_text(f"{name}_total\n1\n2\n3\nsoon\n")
    banner = user.window.frame.banner
    user.drop(tmp_path / "a.csv", tmp_path / "b.csv")
    user.click("Import all 2")
    assert "a_total stays text" in banner.text
    assert "b_total stays text" in banner.text
    user.drop(tmp_path / "c.csv")
    user.click("Import")
    assert "c_total stays text" in banner.text
    assert "b_total" not in banner.text


def test_a_broken_file_cannot_be_imported(drop):
    dialog = drop('{"a": 1}\n{"a": \n', "broken.jsonl")
    assert "broken.jsonl, line" in dialog.banner.text
    assert not dialog.import_button.isEnabled()


def test_files_of_one_name_stay_apart_and_can_be_skipped(user, tmp_path):
    paths = [tmp_path / name for name in ("b.csv", "a.csv", "a.tsv")]
    for path in paths:
        path.write_text("kind\ncat\n")
    user.drop(*paths)
    for caption in ("Skip", "Import", "Import"):
        user.click(caption)
    assert user.listed[2:5] == ["a 1", "a_2 1", "orders 600"]


def test_stopping_leaves_the_collection_as_it_was(user, drop):
    dialog = drop('{"n": 1}\n' * 50_000, "student_scores.jsonl")
    select(dialog.destination.clash, "Replace it")
    user.click("Import", wait=False)
    assert user.window.transfers.progress.caption.text() == "Importing student_scores.jsonl…"
    click(user.window.transfers.stop_button)
    user.wait()
    assert (user.window.toast.text, user.dialog) == ("Stopped", None)
    assert len(user.stored("student_scores")) == 40


@pytest.mark.parametrize(
    ("text", "html", "stored"),
    [
        ('[{"é": 1}]', "", {"é": 1}),
        (f'/* 1 */\n{{o: ObjectId("{"a" * 24}")}}', "", {"o": ObjectId("a" * 24)}),
        ("a\tb\n1\tx, y\n", "", {"a": 1, "b": "x, y"}),
        ("Last, first\nDoe, Jo\n", "<table></table>", {"Last, first": "Doe, Jo"}),
    ],
)
def test_pasted_text(user, text, html, stored):
    copied = QMimeData()
    copied.setText(text)
    copied.setHtml(html)
    QApplication.clipboard().setMimeData(copied)
    user.choose("Edit", "Paste as collection")
    QApplication.clipboard().clear()
    user.click("Import")
    assert user.stored("pasted") == [stored]


def test_an_empty_clipboard_is_explained(user):
    QApplication.clipboard().clear()
    user.choose("Edit", "Paste as collection")
    assert "no text to paste" in user.window.banner.text


@pytest.fixture
def dump(tmp_path):
    (folder := tmp_path / "dump" / "test").mkdir(parents=True)
    for name in ("pets", "student_scores"):
        (folder / f"{name}.bson").write_bytes(encode({"_id": 1}))
    return folder.parent


def test_a_dump_folder_lands_in_one_step(user, dump):
    user.choose("File", "Import a mongodump folder")
    user.pick_file(dump)
    assert user.dialog.list.item(1).text() == "test.student_scores  (already here)"
    user.click("Replace existing")
    assert {"pets 1", "student_scores 1"} <= set(user.listed)


def test_a_dump_goes_out_and_comes_back_under_its_name(user, tmp_path):
    (home := tmp_path / "backups").mkdir()
    view = {"create": "passed", "viewOn": "student_scores", "pipeline": []}
    user.window.state.workspace.database.command(view)
    for line in ("test", "Workspace"):
        user.right_click(line, "Dump")
        user.pick_file(home)
    first, second = sorted(home.iterdir())
    assert sorted(first.glob("*/*")) == [
        first / p.relative_to(second) for p in sorted(second.glob("*/*"))
    ]
    user.drop((first / "test").rename(first / "school"))
    assert user.dialog.list.item(0).text().startswith("school.")
    user.click("Import")
    assert user.listed.count("student_scores 40") == user.listed.count("passed") == 2
    user.choose("Edit", "Undo import school")
    assert user.listed.count("student_scores 40") == user.listed.count("passed") == 1


def test_a_dump_is_reviewed_a_collection_at_a_time(user, dump):
    (dump / "test" / "tame.metadata.json").write_text('{"options": {"viewOn": "pets"}}')
    user.drop(dump)
    for caption in ("Review each", "Import", "Import"):
        user.click(caption)
    assert {"pets 1", "student_scores 40", "student_scores_2 1", "tame"} <= set(user.listed)


@pytest.mark.parametrize("first", [["a", "b"], [1, 2]], ids=["readable", "refused"])
def test_another_sheet_is_chosen(user, tmp_path, first):
    with Workbook(path := tmp_path / "book.xlsx") as book:
        book.add_worksheet("First").write_row(0, 0, first)
        book.add_worksheet("Second").write_column(0, 0, ["sheet", "Second"])
    select(user.drop(path).reading.controls["sheet"], "Second")
    user.wait()
    user.click("Import")
    assert user.stored("book") == [{"sheet": "Second"}]


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no markup in a file's name")
def test_markup_stays_text(drop):
    dialog = drop("<i>h\n<b>x</b>\n", "<b>x.csv")
    assert (dialog.heading.text(), shown(dialog)) == ("<b>x.csv", [["<b>x</b>"]])
    marked = [label for label in dialog.findChildren(QLabel) if "<b>" in label.text()]
    assert {label.textFormat() for label in marked} == {Qt.TextFormat.PlainText}


def test_every_option_has_a_control():
    options = [option.name for option in fields(ImportOptions)] + ["drop"]
    assert [each for each in options if "--" in reworded(Note("use ", Advice(each)))] == []
    assert reworded('"a --drop" is odd') == '"a --drop" is odd'


@pytest.mark.parametrize(
    ("advice", "flag", "control"),
    [
        (Advice("header_row", 0), "--header-row 0", "“Header row: None”"),
        (Advice("separator", ";"), "--separator ';'", "“Separator: Semicolon”"),
        (Advice("types", "date", column="a=b;"), "--type a=b;=date", "the type “Date”"),
        (
            Advice("date_order", "day-first", "month-first"),
            "--date-order day-first or month-first",
            "“Date order: Day first” or “Date order: Month first”",
        ),
    ],
)
def test_advice_is_worded_and_the_text_around_it_is_not(advice, flag, control):
    note = Note("the column --drop: ", Note("use ", advice))
    assert note == f"the column --drop: use {flag}"
    assert reworded(note) == f"the column --drop: use {control}"


@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent:DeprecationWarning")  # Older Qt has no other.
@pytest.mark.parametrize("place", ["editor", "query", "filter"])
def test_a_file_dropped_on_a_text_field_is_imported(user, tmp_path, place):
    path = tmp_path / "sales.csv"
    path.write_text("a,b\n1,2\n")
    tab = user.open("Students per class")
    before, window = user.code, user.window
    field = {"editor": tab.editor.editor, "query": tab.bar.query, "filter": window.browser.filter}
    point = field[place].mapTo(window, field[place].rect().center())
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    data.setText(path.as_uri())
    drag = (
        Qt.DropAction.CopyAction,
        data,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.NoModifier,
    )
    for event in QDragEnterEvent(point, *drag), QDropEvent(point, *drag):
        QApplication.sendEvent(window.windowHandle(), event)
    user.wait()
    assert (user.code, window.browser.filter.text()) == (before, "")
    user.click("Import")
    assert user.stored("sales") == [{"a": 1, "b": 2}]
