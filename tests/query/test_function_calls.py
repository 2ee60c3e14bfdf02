"""JavaScript in queries goes to the worker in batches, and nothing but the time shows it."""

import pytest

from mapfold import Error, Watch
from mapfold.core.javascript.runtime.scripts import WorkerScripts

COUNT = 700


def function(body, *arguments):
    return {"$function": {"body": body, "args": list(arguments), "lang": "js"}}


HALF = function("n => Math.floor(n / 2)", "$_id")
FAILING = function("function (n) { if (n == 400) throw 'no'; return n }", "$_id")


@pytest.fixture
def run(db):
    db.command({"insert": "c", "documents": [{"_id": n} for n in range(COUNT)]})
    return lambda *stages, watch=None: list(
        db.fetch(
            {"aggregate": "c", "pipeline": list(stages), "cursor": {"batchSize": COUNT}},
            watch or Watch(),
        )
    )


@pytest.mark.parametrize(
    ("stage", "expected"),
    [
        ({"$set": {"_id": HALF}}, [n // 2 for n in range(COUNT)]),
        ({"$group": {"_id": HALF}}, list(range(COUNT // 2))),
        ({"$match": {"$expr": {"$eq": [HALF, 300]}}}, [600, 601]),
    ],
)
def test_few_calls_travel_alone(run, monkeypatch, stage, expected):
    alone, answer = [], WorkerScripts.answer
    monkeypatch.setattr(WorkerScripts, "answer", lambda *call: alone.append(1) or answer(*call))
    assert [row["_id"] for row in run(stage)] == expected
    assert len(alone) < COUNT / 4


def test_where_finds_the_same_in_batches(db, run):
    assert db.command({"count": "c", "query": {"$where": "this._id % 7 == 0"}})["n"] == COUNT / 7


def test_state_and_printing_keep_their_order(run):
    counter = function("function () { print(0); return globalThis.n = (globalThis.n || 0) + 1 }")
    lines = []
    stages = [{"$set": {"a": counter}}, {"$set": {"b": HALF}}, {"$set": {"c": counter}}]
    rows = run(
        *stages, {"$match": {"b": {"$gte": 0}}}, {"$limit": 300}, watch=Watch(log=lines.append)
    )
    assert [(row["a"], row["c"]) for row in rows] == [(n + 1, n + 2) for n in range(0, 600, 2)]
    assert len("\n".join(lines).split()) == 600


@pytest.mark.parametrize("failing", [FAILING, {"$divide": [1, {"$subtract": ["$_id", 400]}]}])
def test_an_error_comes_only_if_its_document_is_reached(run, failing):
    stages = [{"$set": {"a": failing}}, {"$set": {"b": HALF}}, {"$match": {"b": {"$gte": 0}}}]
    assert len(run(*stages, {"$limit": 400})) == 400
    with pytest.raises(Error, match=r"threw|zero"):
        run(*stages, {"$limit": 401})


def test_equal_calls_each_get_a_result_of_their_own(run):
    rows = run({"$set": {"r": function("() => Math.random()")}})
    assert len({row["r"] for row in rows}) == COUNT
