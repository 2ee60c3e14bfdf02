"""Jobs as people write them and as the builder does, translated and run on a real server."""

import json
import math
import os
import random
import runpy
from dataclasses import replace
from datetime import datetime
from itertools import islice, product
from pathlib import Path

import pymongo
import pytest
from bson import Decimal128, Int64, ObjectId, json_util

import mapfold
from mapfold.core.insight.check.checking import check_job
from mapfold.core.mapreduce.job import Job
from mapfold.core.summaries.choices import Key, Measure
from mapfold.core.summaries.jobs.writing import build_job
from mapfold.core.translate.comparison import compared
from mapfold.core.translate.translation import Untranslatable, translate_job
from mapfold.core.watch import Watch
from tests.jobs.scripts import job_in_file

CORPUS = Path(__file__).parent / "corpus"
REFUSALS = {
    "airports_hash_shards.js": "map, line 4: charCodeAt() is not supported",
    "books_surnames_like_smith.js": "map, line 4: a function that calls itself is not supported",
    "countries_independence.js": (
        "out, line 1: a row's key is null, which $merge refuses; emit another key in its place"
    ),
    "countries_name_depths.js": "map, line 4: a function that calls itself is not supported",
}
DATASETS = ["zips", "restaurants", "books", "countries", "flights", "airports"]
SLICE = 500
SCRIPTED = {"$function", "$accumulator", "$where"}

ARRAYS = {"tags", "lines", "lines.sizes"}
ORDERS = [
    {
        "shop": "a",
        "at": datetime(2024, 12, 31, 23, 59),
        "total": 10,
        "to": {"city": "Oslo", "km": 2.5},
        "tags": ["x", "y"],
        "lines": [{"sku": "p", "n": 1, "sizes": [1, 2]}, {"sku": "q", "n": Int64(4)}],
    },
    {
        "shop": "a",
        "at": datetime(2025, 1, 1),
        "total": 2.25,
        "to": {"city": "Oslo", "km": 7},
        "tags": ["x", "x"],
        "lines": [{"sku": "p", "n": 1.0, "sizes": 3}, None, {}],
    },
    {
        "shop": "a",
        "at": datetime(2025, 1, 1, 8),
        "total": Int64(10),
        "to": {"city": "Köln"},
        "tags": "y",
        "lines": {"sku": "q", "n": -1.5, "sizes": []},
    },
    {
        "shop": "b",
        "at": datetime(2025, 1, 20),
        "total": Decimal128("5.5"),
        "to": {"city": None, "km": "far"},
        "tags": [],
        "lines": [{"sku": "p", "n": "7"}, {"sku": None, "n": None}, "loose"],
    },
    {"shop": "b", "at": datetime(1969, 7, 20), "total": -3, "to": "collected", "tags": [None, 1]},
    {"shop": "$b", "at": "soon", "total": "10", "to": None, "tags": None, "lines": None},
    {"shop": 1, "at": 20250101, "total": True, "to": {}, "lines": []},
    {"shop": 1.0, "at": datetime(2025, 2, 1), "total": 0, "to": {"city": 7, "km": Int64(3)}},
    {"shop": None, "at": None, "total": None},
    {},
]


@pytest.fixture(scope="module")
def server(mongod):
    with pymongo.MongoClient(mongod) as client:
        yield client.translated_corpus
        client.drop_database("translated_corpus")


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    with mapfold.open(tmp_path_factory.mktemp("corpus") / "corpus.mapfold") as database:
        yield database


@pytest.fixture(scope="module")
def datasets(public, workspace, server):
    for name in DATASETS:
        with mapfold.open(public) as whole:
            documents = documents_of(whole, name)
        # The files are sorted, so their first documents would cover only a few states or days.
        step = 1 if os.environ.get("MAPFOLD_WHOLE_DATA") else math.ceil(len(documents) / SLICE)
        load(workspace, server, name, documents[::step])


def load(workspace, server, name, documents):
    reply = workspace.command({"insert": name, "documents": documents})
    assert reply["n"] == len(documents)
    server[name].insert_many(documents)


def documents_of(database, name):
    cursor = database.command({"find": name})["cursor"]
    documents = list(cursor["firstBatch"])
    while cursor["id"]:
        cursor = database.command({"getMore": cursor["id"], "collection": name})["cursor"]
        documents += cursor["nextBatch"]
    return documents


def comparable(value):
    """A sortable form in which numbers of every type are alike, and booleans are not numbers."""
    if isinstance(value, Decimal128):
        value = float(value.to_decimal())
    if isinstance(value, int | float) and not isinstance(value, bool):
        return ("NaN", ()) if math.isnan(value) else ("number", float(value))
    if isinstance(value, dict):
        return "document", tuple((name, comparable(item)) for name, item in value.items())
    if isinstance(value, list):
        return "array", tuple(map(comparable, value))
    return type(value).__name__, repr(value)


def alike(a, b):
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(alike, a, b))
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-9)
    return a == b


def difference(wanted, got):
    if len(wanted) != len(got):
        return f"the job gives {len(wanted)} rows and the pipeline {len(got)}"
    by_key = (sorted(rows, key=lambda row: comparable(row.get("_id"))) for rows in (wanted, got))
    for a, b in zip(*by_key, strict=True):
        if not alike(comparable(a), comparable(b)):
            return f"the job gives {a} and the pipeline {b}"
    return None


def names_in(value):
    if isinstance(value, dict):
        return set(value) | names_in(list(value.values()))
    return set().union(*map(names_in, value)) if isinstance(value, list) else set()


def job_rows(workspace, job):
    if not job.out_collection:
        return workspace.command(replace(job, out_mode="inline").command())["results"]
    workspace.command(job.command())
    return documents_of(workspace, job.out_collection)


def fault(workspace, server, job, translation):
    if scripted := SCRIPTED & names_in(translation.pipeline):
        return f"the pipeline holds {sorted(scripted)}"
    # What users paste is the pipeline's text.
    pipeline = json_util.loads(
        json_util.dumps(translation.pipeline, json_options=json_util.CANONICAL_JSON_OPTIONS)
    )
    # A second run meets the first one's output, which tells replace and merge from reduce.
    for _ in range(2 if job.out_collection else 1):
        wanted = job_rows(workspace, job)
        if not wanted:
            return "the job gives no rows"
        try:
            got = list(server[translation.collection].aggregate(pipeline))
        except pymongo.errors.OperationFailure as error:
            return f"the server refuses the pipeline: {error}"
        if job.out_collection:
            got = list(server[job.out_collection].find())
        if found := difference(wanted, got):
            return found
    return None


def outcomes(workspace, server, jobs):
    """Why each job that has no translation has none, and what is wrong with each wrong one."""
    refused, wrong = {}, {}
    for name, job in jobs.items():
        try:
            translation = translate_job(workspace, job, Watch())
        except Untranslatable as error:
            refused[name] = str(error)
            continue
        if found := fault(workspace, server, job, translation):
            wrong[name] = found
    return refused, wrong


def built_jobs():
    def measures(path):
        kinds = ("sum", "mean", "min", "max", "distinct")
        return [Measure("count"), *(Measure(kind, path) for kind in kinds)]

    shop, count = Key("shop"), Measure("count")
    dates = [Measure("min", "at", "date"), Measure("max", "at", "date"), Measure("distinct", "at")]
    groupings = [
        [],
        [Key("to.city")],
        [Key("tags")],
        [Key("lines.sku")],
        [shop, Key("tags"), Key("at", "year")],
    ]
    choices = [
        *(([shop], [measure]) for measure in measures("total") + dates),
        *(
            ([Key("at", part)], [count, Measure("sum", "total")])
            for part in ("day", "month", "year")
        ),
        *product(groupings, [measures("to.km"), measures("lines.n")]),
        ([shop, Key("to.city")], measures("total") + dates),
        ([Key("lines.sku")], measures("lines.sizes")),
        ([Key("lines.sizes"), Key("at", "month")], [count, Measure("distinct", "tags")]),
        ([Key("absent")], measures("absent.too")),
    ]
    jobs = {f"{keys} {taken}": build_job(keys, taken, ARRAYS) for keys, taken in choices}
    query = {"lines": {"$elemMatch": {"sku": "p", "n": {"$gte": 1}}}}
    jobs["some lines"] = build_job([shop], measures("lines.n"), ARRAYS, query=query)
    return {name: replace(job, collection="orders") for name, job in jobs.items()}


@pytest.mark.usefixtures("datasets")
def test_written_jobs_translate_rightly_except_for_those_listed(workspace, server):
    jobs = {path.name: job_in_file(path) for path in sorted(CORPUS.glob("*.js"))}
    assert outcomes(workspace, server, jobs) == (REFUSALS, {})


@pytest.fixture(scope="module")
def legacy(shared, workspace, server):
    clicks = runpy.run_path(str(shared / "bench" / "bench.py"))["clicks"]
    load(workspace, server, "clicks", list(islice(clicks(40), 300)))
    commands = json.loads((shared / "bench" / "legacy.json").read_text("utf-8"))
    inline = {"out": {"inline": 1}}
    return {n: Job.of_command({"mapReduce": "clicks"} | c | inline) for n, c in commands.items()}


def test_jobs_in_the_style_of_public_ones_translate_rightly(workspace, server, legacy):
    assert outcomes(workspace, server, legacy) == ({}, {})


@pytest.mark.usefixtures("datasets")
def test_a_long_job_stays_short_and_says_each_constant_once(shared, workspace, server):
    job = job_in_file(shared / "scripts" / "inspections.js")
    translation = translate_job(workspace, job, Watch())
    assert fault(workspace, server, job, translation) is None
    assert len(translation.script.splitlines()) < 110
    assert translation.script.count("Hamburgers") == translation.script.count("2012-01-01") == 1


def with_gaps(value, names, chance):
    if type(value) is list:
        return [with_gaps(item, names, chance) for item in value]
    if type(value) is not dict:
        return value
    draws = {name: chance.random() if name in names else 1 for name in value}
    return {
        name: None if draws[name] < 0.1 else with_gaps(item, names, chance)
        for name, item in value.items()
        if draws[name] > 0.05
    }


@pytest.mark.usefixtures("datasets")
@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("inspections", "borough cuisine grades zipcode score grade date"),
        ("price-grid", "price ms country"),
        ("city-buyers", "user city"),
        ("event-cube", "agent ms country"),
    ],
)
def test_a_pipeline_that_allows_gaps_stays_right_on_later_documents(
    shared, workspace, server, legacy, name, fields
):
    job = legacy.get(name) or job_in_file(shared / "scripts" / f"{name}.js")
    documents = documents_of(workspace, job.collection)[:300]
    later = replace(job, collection=f"later_{name}")
    load(
        workspace, server, later.collection, with_gaps(documents, fields.split(), random.Random(1))
    )
    wanted = job_rows(workspace, later)

    def agrees(**options):
        pipeline = translate_job(workspace, job, Watch(), **options).pipeline
        try:
            return compared(wanted, server[later.collection].aggregate(pipeline)) == len(wanted)
        except pymongo.errors.OperationFailure:
            return False

    assert (agrees(), agrees(allow_gaps=True)) == (False, True)


def test_every_built_job_translates_rightly(workspace, server):
    load(workspace, server, "orders", [{"_id": n, **order} for n, order in enumerate(ORDERS)])
    assert outcomes(workspace, server, built_jobs()) == ({}, {})


def test_a_built_distinct_count_translates_for_every_simple_type(workspace, server):
    values = ['a"\\\n', "1", 1, Int64(1), 2.5, True, None, ObjectId("ab" * 12)]
    values += [datetime(2025, 1, 2), datetime(2025, 1, 2, 3, 4, 5, 6000)]
    load(workspace, server, "mixed", [{"_id": n, "v": v} for n, v in enumerate(values * 2)])
    job = replace(build_job([], [Measure("distinct", "v")]), collection="mixed")
    assert outcomes(workspace, server, {"mixed": job}) == ({}, {})
    assert not check_job(workspace, job, Watch()).findings


@pytest.mark.parametrize(
    ("a", "b", "is_same"),
    [
        ({"n": 3}, {"n": Int64(3)}, True),
        (0.1 + 0.2, Decimal128("0.3"), True),
        (math.nan, math.nan, True),
        (1, 1.00001, False),
        (1, True, False),
        (1, "1", False),
        ({"n": None}, {}, False),
        ([1, 2], [2, 1], False),
    ],
)
def test_rows_are_compared_by_value(a, b, is_same):
    assert (difference([{"_id": 1, "value": a}], [{"_id": 1.0, "value": b}]) is None) == is_same
