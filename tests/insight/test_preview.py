import threading
from contextlib import closing
from dataclasses import replace

import pytest
from bson import Code, Int64

from mapfold import Error
from mapfold.core.database import Database
from mapfold.core.insight.preview.focus import AtDocument, AtKey, AtPosition
from mapfold.core.insight.preview.previewer import JobPreviewer
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.types import MISSING
from mapfold.core.watch import Watch

JOB = Job("c", "function () { emit(this.k, this.n); }", "function (k, v) { return Array.sum(v); }")


class Recording(Database):
    def __init__(self, database):
        self.database, self.commands = database, []

    def command(self, command, watch=None):
        self.commands.append(next(iter(command)))
        return self.database.command(command, watch)

    def close(self):
        self.database.close()


@pytest.fixture
def seam(db):
    db.command({"insert": "c", "documents": [{"_id": n, "k": n % 100, "n": n} for n in range(450)]})
    return Recording(db)


@pytest.fixture
def previewer(seam):
    with closing(JobPreviewer(seam)) as previewer:
        yield previewer


@pytest.fixture
def show(previewer):
    def show(focus=None, **changes):
        return previewer.preview(replace(JOB, **changes), focus or AtPosition(0), Watch())

    return show


def test_a_document_goes_through_every_stage(show):
    shown = show(
        AtPosition(107),
        map="function () { print('at', this._id); emit(this.k, this.n); emit('all', 1); }",
        finalize="function (k, v) { print('done'); return {total: v * rate}; }",
        scope="{rate: 2}",
        out_mode="replace",
        out_collection="out",
    )
    assert (shown.document["_id"], shown.position, shown.has_next) == (107, 107, True)
    assert (shown.emits, shown.emit_count) == ([(7, 107), ("all", 1)], 2)
    assert (shown.reduce.key, shown.reduce.values[-1]) == (7, 107)
    assert shown.reduce.result == sum(shown.reduce.values) == shown.finalize.value
    assert shown.finalize.result == {"total": 2 * shown.reduce.result}
    assert (shown.printed, shown.failure) == (["at 107", "done"], None)


def test_typing_costs_no_query_and_nothing_is_written(show, seam, previewer):
    for focus in (AtPosition(300), AtDocument(449), AtKey(7)):
        show(focus, out_mode="replace", out_collection="out")
        before = len(seam.commands)
        for reduce in ("function (k, v) { return v.", "function (k, v) { return valu; }"):
            assert show(focus, reduce=reduce).failure.details["stage"] == "reduce"
        assert len(seam.commands) == before
    assert set(seam.commands) <= {"find", "getMore", "count", "killCursors", "listCollections"}
    seam.command({"delete": "c", "deletes": [{"q": {"_id": 0}, "limit": 1}]})
    previewer.forget()
    assert show().document["_id"] == 1


def test_stepping_follows_query_sort_and_limit(show):
    settings = {"query": "{n: {$gte: 10}}", "sort": "{n: -1}", "limit": 420}
    for index in (0, 199, 200, 419, 418, 399, 201):
        shown = show(AtPosition(index), **settings)
        assert (shown.document["_id"], shown.has_next) == (449 - index, index < 419)
    assert show(AtPosition(420), **settings).note == "The input has no document 421."
    assert show(query="{n: -1}").note == "The input has no documents."


def test_counts_choose_the_values_that_reduce_gets(show):
    busy = "for (var i = 0; i < 3000; i++); emit(1, 1);"
    assert show(map=busy).reduce.result == 200
    assert show(map="for (var i = 0; i < 400; i++) emit(i, 1);").reduce.result == 11


def test_a_slow_map_feeds_reduce_from_one_document(show):
    shown = show(map="var end = Date.now() + 5; while (Date.now() < end); emit(1, 1);")
    assert (shown.reduce.values, shown.reduce.document_count) == ([1], 1)
    assert "slow" in shown.note


def test_a_pinned_document(show):
    assert show(AtDocument(Int64(5))).position == 5
    far = show(AtDocument(440))
    assert (far.position, far.reduce.values[-1]) == (None, 440)
    assert show(AtDocument({"$gt": 1})).document is None


def test_a_key_has_all_its_values(show):
    for _ in range(2):
        shown = show(AtKey(7))
        assert (shown.document["_id"], shown.emits) == (7, [(7, 7)])
        assert (shown.reduce.values, shown.reduce.document_count) == ([7, 107, 207, 307, 407], 5)
    counted = show(AtKey(7), map="function () { emit(this.k, ++seen); }", scope="{seen: 0}")
    assert counted.reduce.values == [8, 108, 208, 308, 408]
    assert show(AtKey("none")).note == 'No document emits the key "none".'


def test_state_is_that_of_a_run_or_the_preview_says_so(show):
    counting = {"map": "function () { emit(1, ++seen); }", "scope": "{seen: 0}"}
    near = show(AtPosition(3), **counting)
    assert (near.emits, near.note) == ([(1, 4)], "")
    assert "keep state" in show(AtPosition(400), **counting).note


def test_what_succeeded_is_kept(show):
    shown = show(reduce="function (k, v) {\n  return v.;\n}")
    assert (shown.emits, shown.reduce.result) == ([(0, 0)], MISSING)
    assert (shown.failure.details["stage"], shown.failure.details["line"]) == ("reduce", 2)
    shown = show(map="function () {\n emit(1, 2);\n this.a.b;\n}")
    assert (shown.emits, shown.reduce, shown.failure.details["_id"]) == ([(1, 2)], None, 0)
    shown = show(scope="{a: ")
    assert (shown.document["_id"], shown.failure.details["stage"]) == (0, "scope")
    assert show(collection="absent").failure.code == 26


def test_another_documents_failure_is_set_aside(show):
    shown = show(map="function () { emit(1, this.n); if (this.n == 1) throw 'no'; }", limit=3)
    assert (shown.failure, shown.other_failure.details["_id"]) == (None, 1)
    assert 1 not in shown.reduce.values


@pytest.mark.parametrize(
    "changes",
    [
        {"map": "function () { emit(1); }"},
        {"map": "function () {\n emit(1, new Set()); }"},
        {"map": "() => emit(1, 1)"},
        {"reduce": "function (k, v) {\n emit(k, v); }"},
        {"finalize": "function (k, v) {\n\n return v.a.b; }"},
    ],
)
def test_failures_are_those_of_a_run(show, db, changes):
    with pytest.raises(Error) as caught:
        db.command(replace(JOB, **changes).command())
    failure = show(**changes).failure
    assert (failure.message, failure.details) == (caught.value.message, caught.value.details)


def test_stored_functions_are_there(show, db):
    double = {"_id": "double", "value": Code("function (x) { return 2 * x; }")}
    db.command({"insert": "system.js", "documents": [double]})
    assert show(map="function () { emit(1, double(4)); }").emits == [(1, 8)]


def test_many_emits_and_prints_are_cut_short(show):
    shown = show(map="function () { for (var i = 0; i < 500; i++) { emit(i, 1); print(i); } }")
    assert (len(shown.emits), shown.emit_count, len(shown.printed)) == (100, 500, 101)


@pytest.mark.parametrize(
    ("stage", "code"),
    [
        ("map", "while (true) { emit(1, 1); print(1); }"),
        ("map", "var all = []; while (true) all.push(new Array(1e7).fill(0));"),
        ("reduce", "while (true) {}"),
    ],
)
def test_endless_code_ends_and_the_next_preview_works(show, stage, code):
    shown = show(**{stage: code})
    assert shown.failure.details["stage"] == stage
    assert "endless" in shown.failure.message or "memory" in shown.failure.message
    assert stage == "map" or shown.emits == [(0, 0)]
    assert show().emits == [(0, 0)]


def test_a_slow_query_is_stopped(previewer, show):
    watch = Watch()
    threading.Timer(0.1, watch.cancel).start()
    with pytest.raises(Error) as caught:
        previewer.preview(replace(JOB, query="{$where: 'while (true) {}'}"), AtPosition(0), watch)
    assert caught.value.code == 11601
    assert show().failure is None


@pytest.mark.parametrize(("code", "key"), [("'a'", "a"), ("{n: NumberInt(1)}", {"n": 1})])
def test_a_keys_whole_numbers_reach_reduce_as_they_were_emitted(show, code, key):
    shown = show(AtKey(key), map=f"function () {{ emit({code}, 1); }}")
    assert (shown.reduce.key, shown.reduce.result) == (key, 450)
