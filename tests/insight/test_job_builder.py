from dataclasses import replace
from datetime import datetime

import pytest
from bson import Decimal128, Int64

from mapfold.core.insight.builders.choices import Key, Measure
from mapfold.core.insight.builders.job import build_job

ALL = [Measure("count"), *(Measure(k, "g.n") for k in ("sum", "mean", "min", "max", "distinct"))]
DOCUMENTS = [
    {"k": "a", "at": datetime(2024, 12, 31), "g": [{"n": 1, "t": "x"}, {"n": Int64(1), "t": "y"}]},
    {"k": "a", "at": datetime(2025, 1, 2), "g": [{"n": Decimal128("5.5"), "t": "x"}, None, {}]},
    {"k": "a", "at": "soon", "g": {"n": -1.5, "t": "y"}},
    {"k": "b", "g": [{"n": "7"}, {"n": None}]},
    {},
]


def run(db, job, documents=DOCUMENTS):
    db.command({"insert": "c", "documents": [dict(document) for document in documents]})
    rows = db.command(replace(job, collection="c").command())["results"]
    return [(row["_id"], *row["value"].values()) for row in rows]


@pytest.mark.parametrize("in_parts", [False, True])
def test_measures_skip_what_is_no_number_even_when_reduced_again(db, in_parts):
    job = build_job([Key("k")], ALL, {"g"})
    if in_parts:
        again = f"function (k, vs) {{ const r = {job.reduce}; "
        job = replace(job, reduce=again + "return vs.reduce((a, b) => r(k, [b, r(k, [a])])); }")
    assert run(db, job) == [
        (None, 1, 0, None, None, None, 0),
        ("a", 3, 6, 1.5, -1.5, 5.5, 3),
        ("b", 1, 0, None, None, None, 1),
    ]


def test_a_key_and_a_measure_in_one_array_come_from_the_same_element(db):
    job = build_job([Key("g.t")], [Measure("count"), Measure("sum", "g.n")], {"g"})
    assert run(db, job) == [(None, 4, 0), ("x", 2, 6.5), ("y", 2, -0.5)]


@pytest.mark.parametrize(
    ("part", "keys"),
    [
        ("day", ["2024-12-31", "2025-01-02"]),
        ("month", ["2024-12", "2025-01"]),
        ("year", [2024, 2025]),
    ],
)
def test_dates_are_grouped_by_their_parts(db, part, keys):
    job = build_job([Key("at", part)], [Measure("count")])
    assert run(db, job) == [(None, 3), (keys[0], 1), (keys[1], 1)]


def test_the_latest_date_of_all(db):
    assert run(db, build_job([], [Measure("max", "at", True)])) == [("all", datetime(2025, 1, 2))]


def test_odd_names_stay_names(db):
    names = ['say "hi"\n', "2nd", "class", "größe (€)", "a-b", "a b", "{x}", "as"]
    job = build_job([Key(names[0]), Key(names[2])], [Measure("sum", name) for name in names])
    [(key, *sums)] = run(db, job, [{name: n for n, name in enumerate(names)}] * 2)
    assert (key, sums) == ({"sayHi": 0, "class": 2}, [2 * n for n in range(len(names))])
