"""Each test runs on a workspace and on a server."""

from datetime import datetime

import pytest
from bson import Decimal128, Int64, ObjectId

import mapfold
from mapfold.core.summaries.choices import Conversion, GroupFilter, Join, Key, Measure
from mapfold.core.summaries.fields import Fields
from mapfold.core.summaries.joins import likely_fields
from mapfold.core.summaries.notices import open_question
from tests.summaries.asking import Question, fill, sample

COUNT = Measure()
SALES = [
    {"k": "a", "c": "x", "n": 1},
    {"k": "a", "c": "x", "n": 2},
    {"k": "a", "c": "y", "n": 9},
    {"k": "b", "c": "y", "n": 4},
    {"k": "b", "c": "y", "n": None},
    {"k": None, "c": "Total"},
    {"n": 4, "c": "x"},
]


def test_measures_skip_what_is_no_number(either):
    values = [1, Int64(2), 3.0, 10, None, "n/a", True]
    fill(either, [*({"k": "a", "n": n} for n in values), {"k": None}, {}])
    kinds = ("count", "sum", "mean", "median", "min", "max", "distinct", "share")
    asked = Question(either, keys=[Key("k")], measures=[COUNT, *(Measure(k, "n") for k in kinds)])
    assert asked.rows == [
        (None, 2, 0, 0, None, None, None, None, 0, 0),
        ("a", 7, 6, 16, 4, 2.5, 1, 10, 6, 100),
    ]
    assert list(asked.documents[0])[:5] == ["k", "count", "count of n", "total n", "mean n"]
    assert set(asked.notices) == {
        'Left out: 1 document whose n holds text, such as "n/a".',
        "Left out: 1 document whose n holds true or false, such as true.",
        "Left out: 3 documents with no n.",
    }


def test_decimals_stay_exact(either):
    fill(either, [{"n": Decimal128(text), "q": 3} for text in ("0.10", "0.20")])
    measures = [Measure("sum", "n"), Measure("median", "n"), Measure("sum", formula="n * q")]
    assert list(map(str, Question(either, measures=measures).rows[0])) == ["0.30", "0.15", "0.90"]


@pytest.mark.parametrize(
    ("values", "offered", "total"),
    [
        (["12", " $1,200.50 ", 3, "none"], ["Read as numbers"], 1215.5),
        (["1.200,50", "2,5"], ["Read as numbers with a decimal comma"], 1203),
        (["1,200", "3"], ["Read as numbers", "Read as numbers with a decimal comma"], 1203),
        ([True, False, True], ["Read as 1 and 0"], 2),
        ([1, float("nan"), 2], ["Leave them out"], 3),
    ],
)
def test_a_measure_that_does_not_fit_offers_the_conversion(either, values, offered, total):
    fill(either, [{"n": n} for n in values])
    asked = Question(either, measures=[Measure("sum", "n")])
    assert [list(remedies) for remedies in asked.notices.values()] == [offered]
    assert asked.after(offered[0]).rows == [(total,)]


@pytest.mark.parametrize(
    ("query", "remedy", "count"),
    [
        ("text: {$gt: 9}", "Read as numbers", 1),
        ('"lines.text": {$lt: 10}, n: 1', "Read as numbers", 1),
        ("lines: {$elemMatch: {text: {$in: [9, 10]}}}", "Read as numbers", 2),
        ('day: {$gte: ISODate("2020-02-01")}', "Read as dates", 1),
        ('$or: [{n: "1"}, {n: {$in: ["2"]}}]', "Compare with numbers", 2),
        ('at: {$gt: "2020-06-01"}', "Compare with dates", 1),
    ],
)
def test_a_condition_that_does_not_fit_offers_the_conversion(either, query, remedy, count):
    rows = [(1, "9", "Jan 5, 2020", 2020), (2, "10", "2020/3/1", 2021)]
    documents = [
        {"n": n, "text": text, "lines": [{"text": text}], "day": day, "at": datetime(year, 1, 1)}
        for n, text, day, year in rows
    ]
    fill(either, documents)
    asked = Question(either, query=query)
    assert asked.rows == []
    mended = asked.after(remedy)
    assert (mended.rows, mended.notices) == ([(count,)], {})


@pytest.mark.parametrize(
    ("values", "bound", "remedy"),
    [
        (["9", "10"], "9", "Read as numbers"),
        (["30/1/2020", "1/3/2020"], "2020-02-01", "Read as day/month/year"),
    ],
)
def test_text_that_is_compared_letter_by_letter_offers_the_conversion(
    either, values, bound, remedy
):
    fill(either, [{"v": value} for value in values])
    mended = Question(either, query=f'v: {{$gt: "{bound}"}}').after(remedy)
    assert (mended.rows, mended.behind(0, "count"), mended.notices) == ([(1,)], [1], {})


def test_a_condition_that_misses_some_numbers_kept_as_text_says_so(either):
    fill(either, [{"n": 20}, {"n": "30"}, {"n": "5"}])
    asked = Question(either, query="n: {$gt: 10}")
    assert (asked.rows, asked.after("Read as numbers").rows) == ([(1,)], [(2,)])


def test_text_that_is_in_order_anyway_needs_no_conversion(db):
    fill(db, [{"zip": "10462", "day": "2001/02/03 10:00", "name": "Ada"}])
    query = 'zip: {$gt: "10000"}, day: {$gte: "2001/02/01"}, name: {$lt: "B"}'
    assert Question(db, query=query).notices == {}


@pytest.mark.parametrize(
    ("part", "label"),
    [
        *(("year", 2021), ("quarter", "2021-Q1"), ("month", "2021-01"), ("week", "2020-W53")),
        *(("day", "2021-01-03"), ("hour", "2021-01-03 14:00"), ("month_of_year", "January")),
        *(("day_of_month", 3), ("weekday", "Sunday"), ("hour_of_day", 14)),
    ],
)
def test_dates_in_several_spellings_have_the_same_parts(either, part, label):
    spellings = ["2021/01/03 14:47", "2021-01-03T15:10:00+01:00", "3 Jan 2021 2:05 pm"]
    fill(either, [{"at": at} for at in (*spellings, datetime(2021, 1, 3, 14), "soon")])
    asked = Question(either, keys=[Key("at", part)])
    assert asked.rows == [(None, 1), (label, 4)]
    assert list(asked.notices) == [
        'Grouped under null: 1 document whose at holds text, such as "soon".'
    ]


def test_an_ambiguous_date_is_asked_about(either):
    fill(
        either,
        [{"at": "03/04/2020", "sure": "13.04.20"}, {"at": "3-5-2020 10:00", "sure": "1.2.20"}],
    )
    asked = Question(either, keys=[Key("at", "month")])
    remedies = open_question(asked.summary, asked.fields).remedies
    assert {caption: Question(either, summary).rows for caption, summary in remedies.items()} == {
        "Read as day/month/year": [("2020-04", 1), ("2020-05", 1)],
        "Read as month/day/year": [("2020-03", 2)],
    }
    assert Question(either, keys=[Key("sure", "month")]).rows == [("2020-02", 1), ("2020-04", 1)]


def test_an_ambiguous_date_among_plain_ones_is_not_guessed(either):
    fill(either, [{"at": "2020-04-03"}, {"at": "03/04/2020"}])
    asked = Question(either, keys=[Key("at", "month")], conversions=[Conversion("at", "date")])
    assert asked.rows == [(None, 1), ("2020-04", 1)]
    assert asked.after("Read as day/month/year").rows == [("2020-04", 2)]


def test_timestamps_and_ids_have_dates(either):
    made = ObjectId.from_datetime(datetime(2020, 5, 1))
    fill(either, [{"_id": made, "s": 1_600_000_000, "ms": Int64(1_700_000_000_000)}])
    keys = [Key(path, "month") for path in ("_id", "s", "ms")]
    assert Question(either, keys=keys).rows == [("2020-05", "2020-09", "2023-11", 1)]


@pytest.mark.parametrize(
    ("bounds", "groups"),
    [
        ((10,), {"-10 to under 0": 1, "0 to under 10": 1, "10 to under 20": 1}),
        ((0.1,), {"-0.5 to under -0.4": 1, "0.3 to under 0.4": 1, "10 to under 10.1": 1}),
        ((0, 10), {"under 0": 1, "0 to under 10": 1, "10 or more": 1}),
    ],
)
def test_a_range_holds_its_lower_end(either, bounds, groups):
    fill(either, [{"n": n} for n in (Decimal128("10"), 0.3, -0.5, None)])
    asked = Question(either, keys=[Key("n", "ranges", bounds)])
    assert asked.rows == [(None, 1), *groups.items()]
    assert [asked.behind(row, "count") for row in range(4)] == [[3], [2], [1], [0]]


def test_measures_of_different_arrays_do_not_multiply_each_other(either):
    fill(either, [{"k": 1, "n": 5, "a": [1, 2, 6], "b": [{"v": 10}, {"v": 20}]}, {"k": 2, "a": []}])
    measures = [COUNT, Measure("sum", "n"), Measure("median", "a"), Measure("mean", "b.v")]
    measures.append(Measure("sum", formula="size(a)"))
    asked = Question(either, keys=[Key("k")], measures=measures)
    assert asked.rows == [(1, 1, 5, 2, 15, 3), (2, 1, 0, None, None, 0)]


def test_only_the_elements_that_the_query_asks_for_count(either):
    marks = [[("C", 2013), ("A", 2014)], [("C", 2014), ("C", 2014), ("B", 2014)], []]
    fill(either, [{"g": [{"mark": m, "year": y} for m, y in each]} for each in marks])
    query = 'g: {$elemMatch: {mark: "C", year: {$gte: 2014}}}'
    asked = Question(either, query=query, keys=[Key("g.year")])
    assert (asked.rows, asked.behind(0, "count")) == ([(2014, 2)], [1])
    assert list(Question(either, keys=[Key("g.mark")]).notices) == [
        "Left out: 1 document with nothing in g.",
        "Each element of g counts once.",
    ]
    assert Question(either, keys=[Key("g (last).mark")]).rows == [(None, 1), ("A", 1), ("B", 1)]


def test_an_array_that_the_sample_missed_is_reported(either):
    fill(either, [{"n": 1}])
    asked = Question(either, measures=[Measure("sum", "n")])
    either.command({"insert": "c", "documents": [{"n": [2, 3]}]})
    assert asked.after("Take each element").rows == [(6,)]


@pytest.mark.parametrize(
    ("formula", "total"),
    [
        ("a * [unit price] - 1", 11),
        ("-a / (b.c - 2)", -3),
        ("a > 2", 1),
        ("abs(b.c - 10) × 0.5", 7.5),
        ("days(from, to)", 1.5),
    ],
)
def test_a_formula_skips_what_it_cannot_work_out(either, formula, total):
    dates = {"from": datetime(2020, 1, 1), "to": datetime(2020, 1, 2, 12)}
    first = {"a": 3, "unit price": 4, "b": {"c": 3}, **dates}
    fill(either, [first, {"a": 1, "unit price": "4", "b": {"c": 2}, "to": 3}, {}])
    assert Question(either, measures=[Measure("sum", formula=formula)]).rows == [(total,)]


@pytest.mark.parametrize(
    "formula",
    ["a *", "a ** 2", "f(a)", "'a'", "a # b", "[$a]", "1e999", "(" * 140 + "a", "a" * 999],
)
def test_a_bad_formula_is_refused(db, formula):
    with pytest.raises(mapfold.Error, match="formula"):
        Question(db, measures=[Measure("sum", formula=formula)])


@pytest.mark.parametrize("measure", [Measure("mean", "n"), Measure("median", "n")])
def test_a_join_neither_inflates_nor_matches_null(either, measure):
    fill(either, [{"to": 1, "n": 1}, {"to": 1, "n": 2}, {"to": 2, "n": 6}, {"to": 7}, {}])
    far = [{"id": 1, "s": "x"}, {"id": 1, "s": "y"}, {"id": 2, "s": "y"}, {"s": "keyless"}]
    fill(either, far, "far")
    join = Join("far", "to", "id", "far")
    asked = Question(either, keys=[Key("far.s")], measures=[COUNT, measure], joins=[join])
    assert asked.rows == [(None, 2, None), ("x", 2, 1.5), ("y", 1, 6)]
    assert asked.behind(1, "count") == [0, 1]
    assert list(asked.notices)[:2] == [
        "2 documents found several matches in far. Only the first is used.",
        "2 documents found no match in far.",
    ]
    assert [row[:2] for row in asked.after("Take every match").rows] == [("x", 2), ("y", 3)]


def test_a_join_of_text_with_numbers_offers_the_conversion(either):
    fill(either, [{"shop_id": "7", "town": "a"}])
    fill(either, [{"_id": 7, "size": 3}, {"_id": 8, "size": 3}], "shops")
    near, far = (Fields(sample(either, name)) for name in ("c", "shops"))
    assert likely_fields(either, "shops", near, far, mapfold.Watch()) == ("shop_id", "_id")
    join = Join("shops", "shop_id", "_id", "shops")
    asked = Question(either, measures=[Measure("sum", "shops.size")], joins=[join])
    assert (asked.rows, asked.after("Read as numbers").rows) == ([(0,)], [(3,)])


def test_a_pivots_totals_measure_the_documents_and_not_the_cells(either):
    fill(either, SALES)
    asked = Question(
        either, keys=[Key("k"), Key("c")], measures=[Measure("median", "n")], pivot="c"
    )
    assert list(asked.documents[0]) == ["k", "“Total”", "x", "y", "Total"]
    assert asked.rows == [
        (None, None, 4, None, 4),
        ("a", None, 1.5, 9, 2),
        ("b", None, None, 4, 4),
        ("Total", None, 2, 6.5, 4),
    ]
    cells = [(0, "“Total”"), (1, "x"), (2, "Total"), (3, "y")]
    assert [asked.behind(*cell) for cell in cells] == [[5], [0, 1], [3, 4], [2, 3, 4]]


def test_a_pivot_of_several_measures_keeps_its_top_rows(either):
    fill(either, SALES[:5])
    measures = [COUNT, Measure("share"), Measure("share_within")]
    choices = {"pivot": "c", "order": "count", "top": 1}
    asked = Question(either, keys=[Key("k"), Key("c")], measures=measures, **choices)
    rows = [[k, *([round(n) for n in c.values()] for c in cells)] for k, *cells in asked.rows]
    assert rows == [
        ["a", [2, 40, 67], [1, 20, 33], [3, 60, 100]],
        ["Total of all groups", [2, 40, 40], [3, 60, 60], [5, 100, 100]],
    ]


def test_a_pivot_has_one_column_for_each_value(either):
    columns = {
        "(none)": None,
        "0.1 #1": Decimal128("0.1"),
        "0.1 #2": 0.1,
        "3": 3,
        "“(none)”": "(none)",
        "“(object) #1”": "(object) #1",
        "“3”": "3",
        "4": "4",
        "“true”": "true",
        "““3””": "“3”",
        "(object) #1": {"a": 1},
        "(object) #2": {"a": [1, 2]},
        "(object) #3": {"a": [1, 3]},
        "true": True,
    }
    fill(either, [*({"k": "a", "c": c} for c in columns.values()), {"c": Decimal128("3.0")}])
    asked = Question(either, keys=[Key("k"), Key("c")], pivot="c")
    assert list(asked.documents[1].items())[1:-1] == [(heading, 1) for heading in columns]
    assert [asked.behind(1, heading) for heading in columns] == [[n] for n in range(len(columns))]
    assert (asked.documents[2]["3"], asked.behind(2, "3")) == (2, [3, 14])


def test_nan_is_in_no_range_and_compares_with_nothing(either):
    inf = float("inf")
    fill(either, [{"n": n} for n in (float("nan"), Decimal128("NaN"), -inf, -1, inf)])
    edges = Question(either, keys=[Key("n", "ranges", (0, 5))])
    assert edges.rows == [(None, 2), ("under 0", 2), ("5 or more", 1)]
    assert list(edges.notices) == ["Grouped under null: 2 documents whose n is NaN."]
    for width, label in ((5, "-5 to under 0"), (0.5, "-1 to under -0.5")):
        asked = Question(either, keys=[Key("n", "ranges", (width,))])
        assert asked.rows == [(None, 2), ("-Infinity", 1), (label, 1), ("Infinity", 1)]
        assert [asked.behind(row, "count") for row in range(4)] == [[0, 1], [2], [3], [4]]
    formulas = [Measure("sum", formula=f) for f in ("n < 0", "0 >= n", "n != 1", "n == n", "n < n")]
    assert Question(either, measures=formulas).rows == [(2, 2, 3, 3, 0)]


def test_a_pivot_shows_a_hundred_columns(either):
    fill(either, [{"n": n} for n in range(120)])
    asked = Question(either, keys=[Key("n")], pivot="n")
    assert asked.answer.is_cut
    assert asked.documents == [{**dict.fromkeys(map(str, range(100)), 1), "Total": 120}]


def test_groups_are_filtered_and_ranked(either):
    fill(either, SALES)
    keys, total = [Key("k"), Key("c")], [Measure("sum", "n"), Measure("share", "n")]

    def rows(**choices):
        return Question(either, keys=keys, measures=total, order="total n", **choices).rows

    assert rows(top=2) == [("a", "y", 9, 45), (None, "x", 4, 20)]
    assert [row[:2] for row in rows(top=1, top_is_within=True)] == [
        (None, "x"),
        ("a", "y"),
        ("b", "y"),
    ]
    assert rows(filters=[GroupFilter("total n", "$gt", "4")]) == [("a", "y", 9, 45)]
    assert rows(filters=[GroupFilter("k", "$eq", '"a"')]) == [("a", "y", 9, 75), ("a", "x", 3, 25)]
    lowest = {"order": "mean n", "is_descending": False, "top": 1}
    assert Question(either, keys=keys, measures=[Measure("mean", "n")], **lowest).rows == [
        ("a", "x", 1.5)
    ]


def test_odd_names_and_values_stay_as_they_are(either):
    fill(either, [{"count": "$n", "2020": 1, "a b": {"count": "x.y"}}])
    asked = Question(either, keys=[Key("count"), Key("2020"), Key("a b.count"), Key("_id")])
    expected = {"count": "$n", "field 2020": 1, "a b count": "x.y", "id": 0, "count 2": 1}
    assert asked.documents == [expected]
    assert asked.behind(0, "count 2") == [0]
