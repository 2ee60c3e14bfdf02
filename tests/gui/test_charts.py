import random
from dataclasses import replace
from datetime import datetime
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QEvent, QPoint, QSize
from PySide6.QtGui import QHelpEvent, QImage, QTextDocumentFragment
from PySide6.QtWidgets import QApplication, QToolTip

from mapfold.core.browsing.conditions import ColumnCondition
from mapfold.core.browsing.sources import ColumnSort
from mapfold.core.charts.bar_layout import placed_bars
from mapfold.core.charts.choice import ChartSpec, survey
from mapfold.core.charts.figure import MOST_POINTS, figure
from mapfold.core.charts.ticks import date_ticks, number_texts
from mapfold.core.charts.wording import field_name, rounded
from mapfold.core.javascript.effects.emits import key_field
from tests.gui.user import rows, select

KEY, VALUE = ("_id",), ("value",)


def keyed(keys, value=1.0):
    return [{"_id": key, "value": value} for key in keys]


def open_chart(user):
    user.click("Run")
    user.show_page("Chart")
    return user.tab.results.chart


def saved(user, path):
    user.click("Save chart")
    user.pick_file(path)
    return path


def texts(path):
    return [node.text.strip() for node in ElementTree.parse(path).iterfind(".//{*}text")]


@pytest.mark.parametrize(
    ("rows", "kind", "x"),
    [
        (keyed("abc"), "bar", KEY),
        (keyed([1.0, 2.0]), "bar", KEY),
        (keyed(range(40)), "line", KEY),
        (keyed(n / 3 for n in range(40)), "scatter", KEY),
        (keyed([None, datetime(2025, 1, 1), datetime(2025, 1, 2)]), "line", KEY),
        (keyed(["2025-01", "2025-02"]), "line", KEY),
        (keyed({"page": "a", "day": f"2025-01-0{n}"} for n in (1, 2)), "line", ("_id", "day")),
        (keyed(map(str, range(200)), {"a": 1, "b": 2}), "scatter", ("value", "a")),
    ],
)
def test_the_chart_suits_the_keys_and_values(rows, kind, x):
    suggested = survey(rows).suggested
    assert (suggested.kind, suggested.x) == (kind, x)


def test_a_chart_says_what_it_leaves_out():
    rows = [{"_id": n, "value": n} for n in range(9000)] + keyed([-1], float("nan"))
    bars = figure(rows, ChartSpec("bar", KEY, VALUE), "whole")
    assert bars.names[:2] == ["8900", "8901"]
    assert bars.notes == ["The 100 largest of 9,000 rows.", "1 row with nothing to plot left out."]
    line = figure(rows, ChartSpec("line", KEY, VALUE), "whole")
    points = line.series[""]
    assert (points[0].x, points[-1].x) == (0, 8999)
    assert MOST_POINTS // 2 <= len(points) <= MOST_POINTS
    assert line.notes[0] == f"{len(points):,} of 9,000 rows, keeping the highs and lows."


@pytest.mark.parametrize("kind", ["line", "scatter"])
@pytest.mark.parametrize("scale", ["whole", "text"])
def test_thinning_keeps_lone_peaks_and_dips(kind, scale):
    chance = random.Random(1)
    values = [chance.random() for _ in range(20_000)]
    spikes = {
        n + chance.randrange(500): (-1) ** k * (k + 9)
        for k, n in enumerate(range(0, 20_000, 999)[:-1])
    }
    rows = [{"_id": n, "value": spikes.get(n, value)} for n, value in enumerate(values)]
    [points] = figure(rows, ChartSpec(kind, KEY, VALUE), scale).series.values()
    assert len(points) <= MOST_POINTS
    assert [point.y for point in points if abs(point.y) > 1] == list(spikes.values())


def test_the_largest_series_are_judged_by_all_their_rows():
    rows = [{"_id": {"n": n, "s": s}, "value": 10 - s} for n in range(400) for s in range(10)]
    rows[1239]["value"] = 1e6
    drawn = figure(rows, ChartSpec("line", ("_id", "n"), VALUE), "whole")
    assert sorted(drawn.series) == list("01234569")
    assert (123, 1e6) in [(point.x, point.y) for point in drawn.series["9"]]
    assert drawn.notes[1] == "The 8 largest of 10 series."


def test_axes_spell_out_numbers_and_dates():
    assert number_texts([0.0, 1.5e6]) + number_texts([2025.0]) == ["0", "1,500,000", "2025"]
    assert date_ticks([0, 86_400, 86_400 * 31]) == [(0, "1970-01-01"), (86_400 * 31, "1970-02-01")]
    assert date_ticks([90]) == [(90, "1970-01-01 00:01:30")]


def test_fields_and_numbers_are_put_plainly():
    paths = [KEY, VALUE, ("_id", "day"), ("value", "scoreMean"), ("value", "a", "b")]
    assert [field_name(p, "town") for p in paths] == ["town", "value", "day", "mean score", "a.b"]
    assert key_field("emit(this.address?.town ?? null, value);") == "town"
    for unclear in ("emit(this.a.trim(), 1)", "emit(this.a, 1); emit(2, 1)", ""):
        assert key_field(unclear) is None
    assert rounded([11.30313124583611, 9.0, 0.0001]) == ["11.30", "9.00", "0.0001"]
    assert rounded([6372.5, 10.0]) == ["6,372.5", "10.0"]
    assert rounded([12345.678]) == ["12,345.68"]
    assert rounded([12345.0, 0.0, 1e100]) == ["12,345", "0", "1e+100"]


def test_the_chart_leaves_the_code_as_it_is(user):
    tab = user.open("Mean order by region")
    user.click("Run")
    size = tab.code.size()
    open_chart(user)
    assert tab.code.isVisible()
    assert tab.code.size() == size


def test_the_chart_outlasts_a_failure(user):
    user.open("Mean order by region")
    chart = open_chart(user)
    user.edit("emit(", "fail(")
    user.click("Run")
    assert not chart.isVisible()
    user.show_page("Chart")
    assert chart.plot.figure.series[""][0].y == 31.49


def test_a_result_is_charted_changed_and_saved(user, tmp_path):
    user.open("Mean order by region")
    chart = open_chart(user)
    assert chart.plot.accessibleName() == "Bar chart of mean by region"
    assert chart.plot.figure.series[""][0].y == 31.49
    shown = {"Central", "West", "mean", "31.49", "Mean order by region"}
    assert shown <= set(texts(saved(user, tmp_path / "a.svg")))
    assert user.window.toast.text == f"Saved the chart as {tmp_path / 'a.svg'}"
    select(chart.controls.kind, "Scatter")
    user.wait()
    select(chart.controls.axis, "orders")
    user.wait()
    user.click("Run")
    assert chart.plot.accessibleName() == "Scatter chart of mean by orders"
    assert QImage(saved(user, tmp_path / "a.png")).size() == QSize(1920, 1080)
    assert not saved(user, tmp_path / "a.pdf").exists()
    assert "a.pdf was not written" in user.window.banner.text


def test_markup_stays_text_in_axes_legends_and_tooltips(user, tmp_path):
    user.open("Students per class")
    emits = (
        "for (const n of [1, 2]) for (const s of ['<b>x</b>', 'y']) emit({s, d: new Date(n * 1e9)}"
    )
    user.write_function("map", "function () { " + emits + ", 1); }")
    user.write_function("reduce", "function (key, values) { return {'<i>n</i>': values.length}; }")
    chart = open_chart(user)
    assert {"<b>x</b>", "<i>n</i>"} <= set(texts(saved(user, tmp_path / "line.svg")))
    select(chart.controls.kind, "Bar")
    user.wait()
    place = chart.plot.place_of(chart.plot.figure.series[""][0])
    QApplication.sendEvent(chart.plot, QHelpEvent(QEvent.Type.ToolTip, place, place))
    assert QTextDocumentFragment.fromHtml(QToolTip.text()).toPlainText().startswith("<b>x</b> · ")
    QToolTip.hideText()


def test_a_result_without_numbers_says_so(user):
    user.open("Students per class")
    user.write_function("reduce", "function () { return 'many'; }")
    assert open_chart(user).placeholder.heading.text() == "Nothing to chart"


def heights(drawn):
    return {name: {drawn.names[int(p.x)]: p.y for p in each} for name, each in drawn.series.items()}


def test_bars_of_sorted_rows_are_the_first_and_not_the_largest():
    rows = [{"_id": n, "value": n} for n in range(300)]
    drawn = figure(rows, ChartSpec("bar", KEY, VALUE), "whole", is_sorted=True)
    assert (drawn.names[0], drawn.names[-1]) == ("0", "99")
    assert drawn.notes == ["The first 100 of 300 rows."]


def test_a_line_over_text_follows_a_sort():
    spec = ChartSpec("line", KEY, VALUE)
    assert figure(keyed("cab"), spec, "text", is_sorted=True).names == ["c", "a", "b"]


def test_stacks_keep_their_totals_however_many_parts_they_have():
    rows = [{"_id": {"x": x, "s": s}, "value": s + 1} for x in "ba" for s in range(12)]
    stacked = figure(rows, ChartSpec("stacked", ("_id", "x"), VALUE), "text")
    assert stacked.names == ["b", "a"]
    assert sum(part["a"] for part in heights(stacked).values()) == 78
    assert heights(stacked)["All others"] == {"b": 15, "a": 15}
    grouped = figure(rows, ChartSpec("grouped", ("_id", "x"), VALUE), "text")
    assert grouped.notes == ["The 8 largest of 12 series."]


def test_negative_parts_stack_the_other_way():
    rows = [{"_id": "k", "a": 2, "b": -3, "c": 5, "d": -1}]
    drawn = figure(rows, ChartSpec("stacked", KEY, ("a",), (("b",), ("c",), ("d",))), "text")
    spans = [(bar.start, bar.end) for [bar] in placed_bars(drawn).values()]
    assert spans == [(0, 2), (0, -3), (2, 7), (-3, -4)]


@pytest.mark.parametrize("kind", ["bar", "grouped", "stacked", "line", "scatter"])
def test_each_measure_is_a_series_with_gaps_of_its_own(kind):
    rows = [{"_id": "p", "value": {"a": 1, "b": None}}, {"_id": "q", "value": {"a": 3, "b": 4}}]
    drawn = figure(rows, ChartSpec(kind, KEY, ("value", "a"), (("value", "b"),)), "text")
    assert heights(drawn) == {"a": {"p": 1, "q": 3}, "b": {"q": 4}}
    assert not drawn.notes


def test_rows_without_a_key_go_by_their_text():
    rows = [{"town": town, "grade": grade, "n": 2} for town in "xy" for grade in "AB"]
    spec = replace(survey(rows).suggested, kind="grouped")
    assert heights(figure(rows, spec, "text")) == {"A": {"x": 2, "y": 2}, "B": {"x": 2, "y": 2}}


def test_the_chart_follows_the_table_and_takes_more_measures(user, tmp_path):
    view = user.open("Mean order by region").view
    chart = open_chart(user)
    view.model.sort_by(ColumnSort(("value", "mean"), descending=True))
    view.refinements.add(ColumnCondition(KEY, "$ne", "West"))
    user.wait()
    assert chart.plot.figure.names == [row[0] for row in rows(view)]
    assert "West" not in chart.plot.figure.names
    chart.controls.more.menu().popup(QPoint())
    user.pick_from_popup("orders")
    select(chart.controls.kind, "Stacked bar")
    user.wait()
    assert chart.plot.accessibleName() == "Stacked bar chart of mean, orders by region"
    place = chart.plot.place_of(point := chart.plot.figure.series["orders"][1])
    QApplication.sendEvent(chart.plot, QHelpEvent(QEvent.Type.ToolTip, place, place))
    assert QTextDocumentFragment.fromHtml(QToolTip.text()).toPlainText() == point.caption
    QToolTip.hideText()
    assert {"mean", "orders"} <= set(texts(saved(user, tmp_path / "a.svg")))
