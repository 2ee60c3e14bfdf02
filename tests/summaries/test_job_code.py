import random
from dataclasses import replace
from datetime import datetime
from importlib.resources import files

import pymongo
import pytest
from bson import Decimal128, Int64, ObjectId

import mapfold
from mapfold.core.javascript.literal import parse_document
from mapfold.core.summaries.choices import Key, Measure
from mapfold.core.summaries.jobs.writing import build_job
from mapfold.core.translate.translation import translate_job
from tests.jobs.scripts import job_in_file

ALL = [Measure("count"), *(Measure(k, "g.n") for k in ("sum", "mean", "min", "max", "distinct"))]
DOCUMENTS = [
    {"k": "a", "at": datetime(2024, 12, 31), "g": [{"n": 1, "t": "x"}, {"n": Int64(1), "t": "y"}]},
    {"k": "a", "at": datetime(2025, 1, 2), "g": [{"n": Decimal128("5.5"), "t": "x"}, None, {}]},
    {"k": "a", "at": "soon", "g": {"n": -1.5, "t": "y"}},
    {"k": "b", "g": [{"n": "7"}, {"n": None}]},
    {},
]


@pytest.fixture
def direct(mongod):
    with pymongo.MongoClient(mongod) as client:
        yield client.built_jobs
        client.drop_database("built_jobs")


def run(db, job, documents=DOCUMENTS):
    db.command({"insert": "c", "documents": [dict(document) for document in documents]})
    rows = db.command(replace(job, collection="c").command())["results"]
    return [(r["_id"], *(v for name, v in r["value"].items() if "Seen" not in name)) for r in rows]


@pytest.mark.parametrize("in_parts", [False, True])
def test_measures_skip_what_is_no_number_even_when_reduced_again(db, in_parts):
    job = build_job([Key("k")], ALL, {"g"})
    if in_parts:
        again = f"function (k, vs) {{ const r = {job.reduce}; "
        job = replace(job, reduce=again + "return vs.reduce((a, b) => r(k, [b, r(k, [a])])); }")
    assert run(db, job) == [
        (None, 1, 0, 0, None, None, None, 0),
        ("a", 3, 6, 4, 1.5, -1.5, 5.5, 3),
        ("b", 1, 0, 0, None, None, None, 1),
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


def test_an_infinity_has_no_range(db):
    documents = [{"n": float(n)} for n in ("-inf", "7", "inf")]
    rows = run(db, build_job([Key("n", "ranges", (5,))], [Measure()]), documents)
    assert rows == [("-Infinity", 1), ("5 to under 10", 1), ("Infinity", 1)]


@pytest.mark.parametrize(
    "measure", [Measure("distinct", "n"), Measure("median", "n"), Measure("mean", formula="n < 2")]
)
def test_the_job_translates_into_a_pipeline(db, measure):
    db.command({"insert": "c", "documents": [{"n": n % 7} for n in range(10)]})
    job = replace(build_job([Key("n", "ranges", (5,))], [measure]), collection="c")
    assert translate_job(db, job, mapfold.Watch()).rows_compared == 2


def test_the_latest_date_of_all(db):
    assert run(db, build_job([], [Measure("max", "at", "date")])) == [("all", datetime(2025, 1, 2))]


def test_odd_names_stay_names(db):
    names = ['say "hi"\n', "2nd", "class", "größe (€)", "a-b", "a b", "{x}", "as"]
    job = build_job([Key(names[0]), Key(names[2])], [Measure("sum", name) for name in names])
    [(key, *sums)] = run(db, job, [{name: n for n, name in enumerate(names)}] * 2)
    assert (key, sums) == ({"sayHi": 0, "class": 2}, [2 * n for n in range(len(names))])


def in_two_batches(db, job, first="_id: 1", second="_id: 2"):
    db.command({"insert": "c", "documents": [{"_id": n, "n": n * 20} for n in (1, 2)]})
    job = replace(job, collection="c", out_mode="reduce", out_collection="totals")
    for query in (first, second):
        db.command(replace(job, query=query).command())
    [row] = db.command({"find": "totals"})["cursor"]["firstBatch"]
    return row["value"]


@pytest.mark.parametrize(("exact", "mean"), [((), 30), ({"n"}, Decimal128("30"))])
def test_a_mean_can_be_reduced_into_a_collection(db, exact, mean):
    value = in_two_batches(db, build_job([], [Measure("mean", "n")], exact=exact))
    assert value == {"nSum": 60, "nCount": 2, "nMean": mean}


@pytest.mark.parametrize("exact", [(), {"n"}])
def test_a_distinct_count_can_be_reduced_into_a_collection(db, exact):
    db.command({"insert": "c", "documents": [{"_id": 3, "n": 20}]})
    job = build_job([], [Measure("distinct", "n")], exact=exact)
    assert in_two_batches(db, job, "_id: 1", "_id: {$gt: 1}")["nDistinct"] == 2


def test_the_sample_of_unique_visitors_can_be_reduced_into_a_collection(db):
    visits = [{"_id": n, "page": "/", "visitor": name} for n, name in enumerate("abbc")]
    db.command({"insert": "visits", "documents": visits})
    job = job_in_file(files("mapfold.resources") / "samples" / "visits_per_page.js")
    for query in ("_id: {$lt: 2}", "_id: {$gte: 2}"):
        db.command(replace(job, query=query, out_mode="reduce", out_collection="t").command())
    [row] = db.command({"find": "t"})["cursor"]["firstBatch"]
    assert (row["value"]["total"], row["value"]["unique"]) == (4, 3)


def test_longs_and_decimals_are_measured_as_a_server_does(db, direct):
    chance = random.Random(1)
    groups = [
        [Decimal128("0.10"), Decimal128("0.2"), Decimal128("0.1"), 3, None],
        [Int64(2**62 + 1), Int64(2**62 - 2), Int64(-7)],
        [Decimal128("1." + "0" * 30 + last) for last in "213"],
        [Decimal128("9" * 34), Decimal128("0.7")],
        [Decimal128("-Infinity"), Decimal128("1E+400")],
        [Decimal128("0.00"), 0],
    ]
    for _ in range(30):
        texts = [f"{chance.randint(-(10**20), 10**20)}E{chance.randint(-8, 2)}" for _ in range(7)]
        groups.append(list(map(Decimal128, texts)))
    documents = [{"k": k, "n": n} for k, group in enumerate(groups) for n in group]
    direct.c.insert_many([dict(each) for each in documents])
    operators = {"Sum": "$sum", "Mean": "$avg", "Min": "$min", "Max": "$max"}
    group = {name: {operator: {"$toDecimal": "$n"}} for name, operator in operators.items()}
    group |= {"_id": "$k", "seen": {"$addToSet": "$n"}}
    wanted = list(direct.c.aggregate([{"$group": group}, {"$sort": {"_id": 1}}]))

    measures = [Measure(name.lower(), "n") for name in (*operators, "distinct")]
    command = replace(build_job([Key("k")], measures, exact={"n"}), collection="c").command()
    db.command({"insert": "c", "documents": documents})
    for database in (db, direct):
        rows = sorted(database.command(command)["results"], key=lambda row: row["_id"])
        for row, expected in zip(rows, wanted, strict=True):
            found = [Decimal128(str(row["value"][f"n{name}"])).to_decimal() for name in operators]
            assert found == [expected[name].to_decimal() for name in operators]
            assert row["value"]["nDistinct"] == sum(n is not None for n in expected["seen"])
        assert repr(rows[1]["value"]["nSum"]) == repr(Int64(2**63 - 8))


def test_elements_are_tested_as_a_server_tests_them(db, direct):
    values = [1, 2.5, Int64(3), Decimal128("2.5"), "a/b", "B", "3", True, None, [], [1, "B"], {}]
    values += [datetime(2025, 1, 1), ObjectId("ab" * 12)]
    elements = [{"n": n, "v": v} for n, v in enumerate(values)] + [{"n": -1}]
    documents = [{"g": elements}]
    direct.c.insert_one({"g": elements})
    db.command({"insert": "c", "documents": documents})
    tests = [
        *("1", "2.5", '"B"', "true", "null", 'ObjectId("' + "ab" * 12 + '")', "/^b/i", r"/a\/b/"),
        *('{$gte: ISODate("2025-01-01")}', "{$gt: 1, $lte: NumberLong(3)}", '{$lt: "a"}'),
        *('{$ne: "B"}', "{$nin: [null, 1]}", "{$in: [/a/, 3]}", "{$not: /a/}", "{$gte: null}"),
        *("{$exists: false}", '{$type: "null"}', '{$regex: "A/", $options: "i"}'),
    ]
    for test in [*(f"v: {each}" for each in tests), "$or: [{v: 1}, {n: 4}], $nor: [{n: 0}]"]:
        query = {"g": {"$elemMatch": parse_document(test)}}
        wanted = direct.c.aggregate(
            [{"$unwind": "$g"}, {"$replaceWith": "$g"}, {"$match": parse_document(test)}]
        )
        job = build_job([Key("g.n")], [Measure("count")], {"g", "g.v"}, query=query)
        numbers = sorted(each["n"] for each in wanted)
        for database in (db, direct):
            rows = database.command(replace(job, collection="c").command())["results"]
            assert sorted(row["_id"] for row in rows) == numbers, test


@pytest.mark.parametrize(
    ("query", "path", "total"),
    [
        ('"a.k": "x"', "a.b", 3),
        ('"a.k": "x", $and: [{"a.k": "y"}]', "a.b", 15),
        ('"a.k": {$ne: "w"}, other: null', "a.b", 31),
        ('"a.b": {$gt: 1, $lt: 8}', "a.b", 6),
        ('a: {$elemMatch: {k: "y", b: 8}}', "a.b", 8),
        ("c: {$gte: 2}", "c", 6),
        ('c: {$size: 3}, "a.0.k": "x"', "c", 7),
    ],
)
def test_a_measure_takes_the_elements_that_the_query_asks_for(db, query, path, total):
    lines = [{"k": "x", "b": [1, 2]}, {"k": "y", "b": [4, 8]}, {"k": "z", "b": 16}]
    job = build_job([], [Measure("sum", path)], {"a", "a.b", "c"}, query=parse_document(query))
    assert run(db, replace(job, query=query), [{"a": lines, "c": [1, 2, 4]}]) == [("all", total)]


@pytest.mark.parametrize("query", ['"a.n": {$mod: [2, 0]}', r'"a.n": /\Ax/', '"a.0.n": 1'])
def test_a_test_of_elements_that_map_cannot_make_is_refused(query):
    with pytest.raises(mapfold.Error, match="The query tests"):
        build_job([], [Measure("sum", "a.n")], {"a"}, query=parse_document(query))
