"""The Summarise page, and a saved summary's tab."""

from dataclasses import replace

import pytest

from mapfold.gui.tabs.collection.summary.tab import SummaryTab
from tests.gui.summarising import Analyst
from tests.gui.user import click, pick, place_of, retype, rows

NAME = "Count of student_scores by class"


@pytest.fixture
def analyst(user):
    user.open("student_scores")
    analyst = Analyst(user)
    analyst.group("class")
    analyst.wait()
    return analyst


@pytest.fixture
def saved(user, analyst):
    analyst.push("Save summary")
    user.click("Save summary")
    return Analyst(user)


def test_the_pages_of_a_tab_have_one_query(user, analyst):
    tab = user.tab
    retype(analyst.page.query.line, 'class: "Algebra"\n')
    [[_, count]] = analyst.rows
    click(tab.page_tabs, tab.page_tabs.tabRect(0).center())
    user.wait()
    assert len(rows(tab.view)) == count
    retype(tab.query.line, "year: 99\n")
    user.press("Ctrl+Shift+N")
    assert tab.shows_summary
    assert analyst.rows == []


def test_a_column_of_the_documents_is_grouped_by_in_summarise(user):
    user.open("student_scores").view.column_menu.grouped.emit(("year",))
    assert user.tab.shows_summary
    assert list(Analyst(user).answer[0]) == ["year", "count"]


def test_the_answer_follows_the_data(user, analyst):
    user.db.command({"insert": "student_scores", "documents": [{"class": "Zoology"}]})
    user.choose("View", "Refresh")
    assert analyst.rows[-1] == ["Zoology", 1]


def test_errors_and_remarks_move_nothing(analyst):
    results, field = analyst.page.results, analyst.form.measures.rows[0].field
    before = place_of(results), place_of(field)
    analyst.measure("Sum", "class")
    assert analyst.notices == ['Left out: 40 documents whose class holds text, such as "Algebra".']
    assert (place_of(results), place_of(field)) == before
    retype(field, "score * <b>\n")
    assert analyst.rows == []
    assert (
        "“score * <b>” is neither a field nor a formula" in results.view.placeholder.advice.text()
    )
    assert (place_of(results), place_of(field)) == before
    assert not analyst.page.footer.save.isEnabled()


def test_an_ambiguous_date_is_asked_about(user):
    user.db.command({"insert": "bills", "documents": [{"paid": "03/04/2020"}]})
    user.choose("View", "Refresh")
    user.open("bills")
    analyst = Analyst(user)
    analyst.group("paid", "Month")
    assert analyst.rows == []
    analyst.push("Read as day/month/year")
    assert analyst.rows == [["2020-04", 1]]
    click(analyst.form.conversions.rows[0].remove)
    assert analyst.notices == ['In paid, "03/04/2020" could start with its day or its month.']


def test_removing_a_join_removes_what_reads_it(analyst):
    before = analyst.rows
    join = analyst.join("reviews")
    pick(join.local, "year")
    pick(join.foreign, "stars")
    analyst.wait()
    analyst.group("reviews.item")
    assert len(analyst.rows[0]) == 3
    click(join.remove)
    assert analyst.rows == before


def test_the_answer_is_charted_and_is_what_export_writes(user, analyst):
    analyst.page.results.setCurrentIndex(1)
    user.wait()
    assert analyst.page.results.chart.plot.figure.names == [name for name, _ in analyst.rows]
    assert user.tab.exported_view.model.source is analyst.page.results.answer


def test_a_pivot_is_charted_as_stacked_bars_without_its_totals(user, analyst):
    analyst.group("year")
    analyst.wait()
    analyst.pivot("year")
    *classes, _ = (row["class"] for row in analyst.answer)
    analyst.page.results.setCurrentIndex(1)
    user.wait()
    figure = analyst.page.results.chart.plot.figure
    assert (figure.choice.kind, figure.names) == ("stacked", classes)
    assert list(figure.series) == list(analyst.answer[0])[1:-1]


def test_it_opens_as_a_job_only_where_the_rows_are_the_same(user, analyst):
    expected, tab = [[name, str(count)] for name, count in analyst.rows], user.tab
    analyst.push("Open as map/reduce job")
    user.settle()
    assert (user.tab.title, user.run()) == (NAME, expected)
    user.window.tabs.setCurrentWidget(tab)
    analyst.top(1)
    analyst.wait()
    assert not analyst.page.footer.as_job.isEnabled()
    assert "drop groups" in analyst.page.footer.as_job.toolTip()


def test_it_opens_as_a_pipeline(user, analyst):
    expected = [[name, str(count)] for name, count in analyst.rows]
    analyst.push("Open as pipeline")
    user.settle()
    assert user.code.startswith("db.student_scores.aggregate([")
    assert user.run() == expected


def test_choices_outlast_a_restart(user, analyst):
    analyst.top(1)
    expected = analyst.answer
    user.restart()
    assert user.tab.shows_summary
    assert Analyst(user).answer == expected


def test_a_saved_summary_is_edited_again(user, saved):
    assert user.titles == ["student_scores", NAME]
    saved.measure("Mean", "score")
    expected = saved.answer
    user.restart()
    assert user.titles == ["student_scores", f"{NAME} •"]
    assert Analyst(user).answer == expected
    user.press("Ctrl+S")
    assert "$avg" in user.workspace.jobs.named(NAME).text
    user.press("Ctrl+W")
    user.open(NAME)
    assert Analyst(user).answer == expected
    assert user.titles == ["student_scores", NAME]


def test_a_saved_summary_follows_renames_and_is_deleted(user, saved):
    expected = saved.answer
    user.right_click("student_scores", "Rename collection")
    user.enter_name("marks")
    user.click("Rename")
    user.right_click(NAME, "Rename")
    user.enter_name("Classes")
    user.click("Rename summary")
    assert (user.tab.title, user.tab.source.collection) == ("Classes", "marks")
    assert Analyst(user).answer == expected
    user.right_click("Classes", "Delete")
    assert "Classes" not in [*user.titles, *user.workspace.jobs.all()]


def test_a_summary_whose_text_was_changed_opens_as_a_script(user, saved):
    job = user.workspace.jobs.named(NAME)
    user.workspace.jobs.save(replace(job, text=job.text.replace("$class", "$year")))
    user.choose("View", "Refresh")
    user.open(NAME)
    assert not isinstance(user.tab, SummaryTab)
    assert "$year" in user.code


def test_a_column_with_a_dot_in_its_name_is_grouped_by_from_the_keyboard(user):
    user.db.command({"insert": "bills", "documents": [{"Order No.": n} for n in "aab"]})
    user.choose("View", "Refresh")
    table = user.open("bills").view.table
    click(table.viewport(), table.visualRect(table.model().index(0, 1)).center())
    user.press("Ctrl+Shift+H")
    user.pick_from_popup("Group by this column")
    assert Analyst(user).rows == [["a", 2], ["b", 1]]


def test_a_selection_counts_a_pivots_totals_only_by_themselves(analyst):
    analyst.group("year")
    analyst.pivot("year")
    analyst.wait()
    view = analyst.page.results.view
    for select in (
        view.table.selectAll,
        lambda: view.table.selectRow(len(analyst.rows) - 1),
        lambda: view.table.selectColumn(len(view.model.columns) - 1),
    ):
        view.table.clearSelection()
        select()
        assert view.panes.totals.text().startswith("Sum 40 ")
