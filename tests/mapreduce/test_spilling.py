"""A job may emit far more than its heap holds, and give the same rows."""

import pytest

import mapfold

LIST = "(key, values) => hex_md5(values.join()) + values.length"
SUM = "(key, values) => Array.sum(values)"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with mapfold.open(tmp_path_factory.mktemp("spills") / "a.mapfold") as db:
        db.command({"insert": "c", "documents": [{"_id": n} for n in range(13_000)]})
        job = {"mapReduce": "c", "out": {"inline": 1}, "verbose": True, "scope": {"n": 0}}
        yield lambda map, reduce, **options: db.command(
            job | {"map": map, "reduce": reduce} | options
        )


@pytest.mark.parametrize(
    ("map", "reduce", "options"),
    [
        ("emit(this._id % 500, ('' + this._id).padEnd(2500))", LIST, {}),
        ("emit({a: n++ % 700}, [new Date(n), ''.padEnd(2500, n)])", LIST, {}),
        ("for (var i = 0; i < 6; i++) emit((this._id * 6 + i) % 50000, i)", SUM, {}),
        (
            "emit(this._id < 9000 ? NumberLong(this._id % 90) : this._id % 90, ''.padEnd(2500, 1))",
            "(key, values) => n += values.length",
            {"finalize": "(key, value) => value / n"},
        ),
    ],
)
def test_a_small_heap_gives_the_rows_of_a_large_one(run, map, reduce, options):
    small, large = (run(map, reduce, heapLimitMB=size, **options) for size in (16, 1024))
    assert repr(small["results"]) == repr(large["results"])
    assert small["counts"] == large["counts"]


def test_the_reply_says_how_much_went_to_disk(run):
    reply = run("emit(this._id, ''.padEnd(2000, this._id))", LIST, heapLimitMB=128)
    assert reply["plan"]["spilled"] > 26_000_000


def test_a_fold_needs_no_room_for_its_values(run):
    reply = run("for (var i = 0; i < 150; i++) emit(1, 1)", SUM, heapLimitMB=16)
    assert reply["results"] == [{"_id": 1, "value": 1_950_000}]
    assert reply["plan"]["folds"]


@pytest.mark.parametrize("value", ["''.padEnd(2000, this._id)", "[[], [], [], [], [], [], [], []]"])
def test_one_key_that_outgrows_the_heap_is_named(run, value):
    map = f"emit(this._id, 1); emit('big', {value}); emit('big', {value})"
    with pytest.raises(mapfold.Error, match="not provably a sum") as failure:
        run(map, LIST, heapLimitMB=16)
    assert (failure.value.code, failure.value.details["key"]) == (146, "big")


def test_endless_emits_end_even_when_they_are_folded(run):
    with pytest.raises(mapfold.Error, match="at most 10 million") as failure:
        run("while (true) emit(1, 1)", SUM, limit=1)
    assert (failure.value.code, failure.value.details["_id"]) == (146, 0)
