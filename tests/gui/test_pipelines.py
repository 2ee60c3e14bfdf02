"""The tab of a pipeline or a saved query, and Translate, which opens one."""

import json
import shutil

import pytest
from PySide6.QtWidgets import QApplication

from mapfold.core.jobs.pipelines import preview
from mapfold.gui.actions import Action
from mapfold.gui.tabs.job.tab import JobTab
from mapfold.gui.tabs.pipeline.tab import PipelineTab
from tests.gui.user import click, press, rows, type_text

SCRIPT = """var LEAST = 2;

db.shop.aggregate([
  {$match: {qty: {$gte: LEAST}}},
  {$group: {
    _id: "$item",
    sold: {$sum: "$qty"}
  }},
  {$sort: {sold: -1}}
]);
"""
SHOP = [{"_id": n, "item": "ab"[n % 2], "qty": n, "place": {"town": "X"}} for n in range(6)]
SOLD = [["b", "8"], ["a", "6"]]


@pytest.fixture
def tab(user):
    user.db.command({"insert": "shop", "documents": SHOP})
    user.window.state.contents.refresh()
    return user.open_script(SCRIPT, "sold.js")


def previewed(user, line=None):
    tab = user.tab
    if line:
        tab.editor.go_to_line(line)
    user.settle()
    user.until(lambda: not tab.previewer.is_busy)
    user.settle()
    return tab.stage_page.content


def bands(tab):
    return [(" ".join(band.label.split()), band.first_line) for band in tab.editor.bands]


def marks(user):
    previewed(user)
    return [mark.line for mark in user.tab.editor.marks]


def verified(user):
    user.click("Verify")
    user.settle()
    return user.tab.verify_page.content


def test_the_pane_follows_the_caret_through_the_stages(user, tab):
    assert bands(tab) == [("1 $match", 4), ("2 $group", 5), ("3 $sort", 9)]
    page = previewed(user, 7)
    assert page.counts.text().startswith("4 → 2 documents · ")
    assert (len(rows(page.input)), rows(page.output)) == (4, SOLD[::-1])
    assert not page.sample.isVisible()
    click(tab.code.chooser, tab.code.chooser.tabRect(0).center())
    assert (previewed(user).counts.text()[:15], tab.editor.caret_line) == ("6 → 4 documents", 4)
    type_text(tab.code.parameters.fields["LEAST"], "0")
    assert previewed(user).counts.text().startswith("6 → 0 documents")
    assert not user.window.state.contents.history


def test_a_sample_says_so_and_is_never_the_result(user, tab, monkeypatch):
    monkeypatch.setattr(preview, "SAMPLE_SIZES", (3, 1))
    page = previewed(user, 9)
    assert (page.sample.isVisible(), page.sample.text()) == (True, "Sample of 3")
    assert page.output.extent.text() == "2 in the sample"
    assert rows(page.output) == [["a", "6"], ["b", "3"]]
    assert (tab.exported_view, rows(tab.view), user.footer) == (tab.view, [], "Not run yet.")
    user.click("Use all")
    assert (rows(previewed(user).output), page.sample.isVisible()) == (SOLD, False)
    assert (user.run(), user.footer) == (SOLD, "2 rows")


def test_stages_are_added_moved_and_switched_in_the_text(user, tab):
    previewed(user, 9)
    user.choose("Pipeline", "Add a stage")
    user.pick_from_popup("$limit\tKeep the first few")
    user.edit("10", "1")
    assert user.run() == SOLD[:1]
    tab.editor.go_to_line(10)
    user.press("Alt+Shift+Up")
    assert [label for label, _ in bands(tab)][2:] == ["3 $limit", "4 $sort"]
    assert user.run() == SOLD[1:]
    tab.editor.setFocus()
    user.press("Ctrl+Shift+X")
    assert user.code == SCRIPT.replace("  {$sort", "  // {$limit: 1},\n  {$sort")
    assert bands(tab)[2:] == [("Off $limit", 9), ("3 $sort", 10)]
    assert user.run() == SOLD
    tab.editor.setFocus()
    user.press("Ctrl+Z")
    assert "  {$limit: 1},\n" in user.code


@pytest.mark.parametrize(
    ("line", "typed", "offered"),
    [
        (4, "{$sortB", ["$sortByCount"]),
        (4, '{$set: {a: "$pl', ["$place", "$place.town"]),
        (8, '{$set: {a: "$', ["$_id", "$sold"]),
        (8, "{$sort: {s", ["sold"]),
        (8, "{$group: {m: {$me", ["$median", "$mergeObjects"]),
        (8, "{$match: {sold: {$ex", ["$exists", "$expr"]),
        (8, "{$limit: LE", ["LEAST"]),
    ],
)
def test_completion_knows_the_place(user, tab, line, typed, offered):
    previewed(user, line)
    editor = tab.editor.editor
    press(editor, "End")
    type_text(editor, f"\n{typed}")
    names = [each.name for each in editor.completion.offered if "$$" not in each.name]
    assert names == offered
    press(editor, "Tab")
    assert offered[0] in user.code.split("\n")[line]


def test_an_error_is_marked_at_its_stage(user, tab):
    previewed(user, 4)
    user.edit("$sort", "$sorted")
    tab.editor.go_to_line(4)
    assert marks(user) == [9]
    user.edit("$sorted", "$sort")
    user.edit('"$qty"}', '{$size: "$qty"}}')
    assert marks(user) == [5]
    assert tab.stage_page.content.output.placeholder.heading.text() == "This stage fails"
    assert previewed(user, 9).placeholder.heading.text() == "Stage 2 fails"
    user.run()
    assert user.footer.startswith("stage 2, $group, line 5: $size needs an array")
    user.edit('{$size: "$qty"}', "nothing")
    assert marks(user) == [7]


def test_only_a_run_writes_and_it_asks_first_and_can_be_undone(user, tab):
    user.edit("-1}}", '-1}},\n  {$out: "shop"}')
    assert previewed(user).counts.text().startswith("Would write 2 documents")
    user.click("Explain")
    assert tab.plan_page.content.summary.text() == "Checks every document, without an index."
    assert len(user.stored("shop")) == 6
    user.click("Run")
    assert "own input" in user.dialog.text()
    user.click("Replace")
    assert user.stored("shop") == [{"sold": 8}, {"sold": 6}]
    user.window.state.changes.undo.enabled_actions()[Action.UNDO]()
    user.wait()
    assert len(user.stored("shop")) == 6


def test_a_copy_has_the_evaluated_stages(user, tab):
    user.choose("Pipeline", "Copy as JSON")
    assert json.loads(QApplication.clipboard().text())[0] == {"$match": {"qty": {"$gte": 2}}}
    user.choose("Pipeline", "Copy as Java")
    assert 'new Document("$sort", new Document("sold", -1))' in QApplication.clipboard().text()


def test_a_tab_follows_its_text_to_another_kind_and_back_by_undo(user):
    user.open("Students per class")
    job = user.code
    user.write("db.orders.find({}, {_id: 1}).limit(2)")
    user.until(lambda: isinstance(user.tab, PipelineTab))
    assert (user.titles, user.tab.icon_name) == (["Students per class •"], "magnify")
    assert len(user.run()) == 2
    user.press("Ctrl+S")
    lines = {item.node.text: item.node.icon for item in user.window.browser.tree.lines()}
    assert lines["Students per class"] == "magnify"
    user.tab.editor.setFocus()
    user.press("Ctrl+Z")
    user.until(lambda: isinstance(user.tab, JobTab))
    assert user.code == job


def test_a_new_pipeline_comes_back_after_a_restart_and_from_the_history(user):
    user.open("orders")
    user.click("New pipeline")
    user.edit("{}}", "{}},\n  {$count: 'n'}")
    assert user.run() == [["600"]]
    user.restart()
    assert (type(user.tab), user.titles[-1]) == (PipelineTab, "New pipeline •")
    user.window.opener.reopen(user.window.state.contents.history[0])
    assert (type(user.tab), user.run()) == (PipelineTab, [["600"]])


@pytest.mark.parametrize("place", ["workspace", "file", "nowhere"])
def test_a_translation_stays_tied_to_its_job_as_that_now_is(user, place):
    user.open("Students per class")
    user.press("F8")
    user.settle()
    assert user.tab.verify_page.content.verdict.text() == "The same 5 rows as Students per class"
    if place == "workspace":
        user.press("Ctrl+S")
        user.click("Save pipeline")
    elif place == "file":
        user.press("Ctrl+Shift+S")
        user.pick_file(path := user.path.with_name("counts.js"))
    if place != "nowhere":
        user.press("Ctrl+W")
    user.restart()
    if place == "workspace":
        user.open("Students per class pipeline")
    elif place == "file":
        user.drop(path)
    user.settle()
    pipeline = user.tab
    assert verified(user).verdict.text() == "The same 5 rows as Students per class"
    user.click("Open the job")
    user.edit("this.class, 1", "this.class, 2")
    user.window.tabs.setCurrentWidget(pipeline)
    assert verified(user).detail.text() == "5 changed; 0 rows the same."


def test_translating_again_allows_for_gaps(user):
    user.open("Mean order by region")
    user.press("F8")
    user.settle()
    plain = user.code
    user.click("Translate again, allowing for gaps")
    assert user.code != plain
    assert user.tab.verifier.origin.allows_gaps
    assert verified(user).verdict.text().startswith("The same ")


def test_inspections_becomes_a_saved_pipeline_without_any_copying(user, shared):
    user.drop(shared / "data" / "restaurants.json.gz")
    user.click("Import")
    user.drop(shutil.copy(shared / "scripts" / "inspections.js", user.path.parent))
    user.settle()
    user.click("Translate")
    user.settle()
    page = user.tab.verify_page.content
    assert (user.tab.title, page.verdict.text()) == (
        "inspections pipeline",
        "The same 25 rows as inspections.js",
    )
    user.edit("{$sort:", '{$match: {"_id.borough": {$ne: "Bronx"}}},\n  {$sort:')
    assert page.verdict.text() == "The pipeline has changed since it was verified."
    assert verified(user).detail.text() == "5 removed; 20 rows the same."
    assert page.changes.model.rowCount() == 5
    user.click("Save")
    user.click("Save pipeline")
    assert len(user.run()) == 20
    assert '"Bronx"' in user.workspace.jobs.named("inspections pipeline").text
