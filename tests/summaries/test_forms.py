"""A summary's pipeline, script and job, against each other on random choices and dirty data."""

import json
import random
from dataclasses import replace
from datetime import datetime

import pytest
from bson import Int64

import mapfold
from mapfold.cli import main
from mapfold.core.jobs.library import SavedJob
from mapfold.core.namespace import Namespace
from mapfold.core.summaries.choices import Conversion, GroupFilter, Join, Key, Measure, Summary
from mapfold.core.summaries.columns import columns_of
from mapfold.core.summaries.jobs.script import job_script
from mapfold.core.summaries.keys import DATE_PARTS
from mapfold.core.summaries.saving import after_rename, summary_in, with_summary
from mapfold.core.workspace import Workspace
from tests.jobs.scripts import job_in_file
from tests.summaries.asking import Question, fill

SOURCE = Namespace("test", "c")
KEYS = [
    *map(Key, ("k", "tags", "g.t", "n")),
    *(Key("at", part) for part in DATE_PARTS),
    *(Key("n", "ranges", (2,)), Key("g.n", "ranges", (0, 2.5)), Key("tags", "size")),
] + [Key("k"), Key("g.t")] * 3
KINDS = ("count", "sum", "mean", "median", "min", "max", "distinct")
MEASURES = [
    *(Measure(kind, path) for kind in KINDS for path in ("n", "g.n")),
    *(
        Measure("mean", formula=text)
        for text in ("n / g.n", "size(g) - n", "n >= 2", "days(at, to)")
    ),
    *(Measure(), Measure("max", "at")),
]
QUERIES = [
    "",
    "",
    "n: {$gt: 0}",
    '"g.t": "x"',
    'g: {$elemMatch: {t: "y", n: {$lt: 3}}}',
    'tags: "a"',
]


def documents(chance):
    def some(**choices):
        return {
            name: chance.choice(each) for name, each in choices.items() if chance.random() < 0.9
        }

    numbers = [0, 1, 2.5, -3, 4, None, "x"]
    dates = [datetime(2020 + n % 2, 1 + n, 1 + 3 * n, 2 * n) for n in range(6)] + [None]
    return [
        some(
            k=["a", "b", None, 1], n=numbers, at=dates, to=dates, tags=[[], ["a"], ["a", "b"], "b"]
        )
        | {"g": [some(t="xy", n=numbers) for _ in range(chance.randrange(4))]}
        for _ in range(40)
    ]


def question(chance):
    keys, measures = (
        chance.sample(KEYS, chance.randrange(3)),
        chance.sample(MEASURES, chance.randint(1, 3)),
    )
    return Summary("c", chance.choice(QUERIES), tuple(keys), tuple(measures))


def plain(value):
    if type(value) is dict:
        return [(name, plain(each)) for name, each in value.items()]
    return round(float(value), 9) + 0.0 if type(value) in (int, float, Int64) else value


def test_a_workspace_answers_as_a_server_does(db, server):
    chance = random.Random(1)
    rows, far = documents(chance), [{"k": k, "v": v} for k, v in ("a1", "a2", "b1")]
    for database in (db, server):
        fill(database, rows)
        fill(database, far, "far")
    for _ in range(40):
        summary = question(chance)
        summary = replace(
            summary,
            keys=summary.keys + (Key("far.v"),) * chance.randrange(2),
            measures=(
                *summary.measures,
                Measure(chance.choice(["share", "share_within", "count"])),
            ),
            joins=(Join("far", chance.choice(["k", "tags"]), "k", "far", chance.random() < 0.3),),
        )
        columns = columns_of(summary)
        summary = replace(
            summary,
            pivot=chance.choice(["", *columns.keys]),
            order=chance.choice(["", *columns.keys, list(columns.measures)[-1]]),
            top=chance.choice([0, 2]),
            top_is_within=chance.random() < 0.5,
        )
        here, there = Question(db, summary), Question(server, summary)
        assert list(map(plain, here.documents)) == list(map(plain, there.documents)), summary
        assert here.notices.keys() == there.notices.keys()


def test_a_job_that_is_offered_gives_the_same_rows_even_in_two_batches(db, tmp_path):
    chance, offered = random.Random(2), 0
    fill(db, documents(chance))
    for number in range(40):
        asked = Question(db, question(chance))
        try:
            script = job_script(asked.summary, SOURCE, asked.census)
        except mapfold.Error:
            continue
        offered += 1
        (path := tmp_path / "job.js").write_text(script.text)
        command = job_in_file(path).command() | {"out": {"reduce": f"out{number}"}}
        for half in ({"$lt": 20}, {"$gte": 20}):
            db.command(command | {"query": {"$and": [command.get("query", {}), {"_id": half}]}})
        found = {}
        for row in db.fetch({"find": f"out{number}"}, None):
            key = list(row["_id"].values()) if type(row["_id"]) is dict else [row["_id"]]
            found[repr([plain(each) for each in key])] = row["value"]
        size = len(asked.answer.columns.keys)
        assert len(found) == len(asked.rows), asked.summary
        for row in asked.rows:
            value = found[repr([plain(each) for each in row[:size] or ["all"]])]
            for measure, result in zip(
                asked.answer.columns.measures.values(), row[size:], strict=True
            ):
                counted = "Present" if measure.path else "count"
                ending = counted if measure.kind == "count" else measure.kind.title()
                results = [plain(each) for name, each in value.items() if name.endswith(ending)]
                assert plain(result) in results, (asked.summary, script.text)
    assert offered > 25


@pytest.mark.parametrize(
    "choices",
    [
        {"top": 1},
        {"measures": [Measure("share")]},
        {"measures": [Measure("sum", "odd")]},
        {"measures": [Measure("median", "long")]},
        {"keys": [Key("text", "year")]},
        {"measures": [Measure("sum", "g.n")], "query": '"g.n": 1, "g.t": "y"'},
    ],
)
def test_a_job_is_not_offered_where_its_rows_would_differ(db, choices):
    elements = [{"n": 1, "t": "x"}, {"n": 2, "t": "y"}]
    fill(db, [{"odd": float("nan"), "long": Int64(2**60), "text": "2020-01-01", "g": elements}])
    asked = Question(db, **choices)
    with pytest.raises(mapfold.Error, match="could not"):
        job_script(asked.summary, SOURCE, asked.census)


SAVED = Summary(
    "c",
    'at: {$gte: ISODate("2020-01-01")}',
    (Key("far.v"), Key("n", "ranges", (0.5,))),
    (Measure("median", "n"),),
    (Join("far", "k", "k", "far"),),
    (Conversion("at", "day_first"), Conversion("n", "number")),
    filters=(GroupFilter("median n", "$gt", "0"),),
    pivot="n",
)


def test_a_saved_summary_runs_from_the_command_line(tmp_path, capsys):
    path = tmp_path / "w.mapfold"
    with Workspace(path) as workspace:
        fill(
            workspace.database,
            [{"k": "a", "n": "1,000.5", "at": "31/1/2020"}, {"n": 2, "at": "1/1/20"}],
        )
        fill(workspace.database, [{"k": "a", "v": "x"}, {"v": "keyless"}], "far")
        workspace.jobs.save(with_summary(SavedJob("mine", ""), SAVED, SOURCE))
        assert summary_in(workspace.jobs.named("mine")) == (SAVED, SOURCE)
        expected = Question(workspace.database, SAVED).documents
    assert main(["run", str(path), "--job", "mine"]) == 0
    assert list(map(json.loads, capsys.readouterr().out.splitlines())) == expected
    assert [row["v"] for row in expected] == [None, "x", "Total of all groups"]


def test_choices_hold_only_while_the_text_is_theirs():
    job = with_summary(SavedJob("mine", ""), SAVED, SOURCE)
    assert summary_in(replace(job, text=job.text.replace("2020", "2021"))) is None
    assert summary_in(replace(job, summary="[]")) is None
    for old in ("c", "far"):
        job = after_rename(job, SOURCE.beside(old), SOURCE.beside(f"{old}2"))
    summary, source = summary_in(job)
    assert (source.collection, summary.joins[0].collection) == ("c2", "far2")
