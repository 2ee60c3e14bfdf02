"""Searching the input for calls, and counting lines."""

import math
import threading
from datetime import datetime

import pytest
from bson import Int64

import mapfold
from mapfold import Error
from mapfold.core.insight.debugger.breakpoints import points_at
from mapfold.core.insight.debugger.profile import profile
from mapfold.core.insight.debugger.recording import Recording
from mapfold.core.insight.debugger.search import MOST_HITS, search
from mapfold.core.javascript.source import SourcePlace
from mapfold.core.values.stored import decode
from mapfold.core.watch import Watch
from tests.insight.debugger.debugging import WATCH, at, mapping, shown

DOCUMENTS = [{"_id": n, "k": n % 3, "other": {"n": n * 10}} for n in range(1200)]
MANY = [{"_id": n} for n in range(16_000)]
REDUCE = "function (key, values) {\nreturn Array.sum(values); }"


def subjects(findings):
    return [hit.call.subject for hit in findings.hits]


def test_hits_come_in_order_as_the_search_goes_on(db):
    job, parts = mapping(db, "emit(1, 1);", MANY), []
    findings = search(job, [at(2, "this._id % 25 == 0")], WATCH, parts.append)
    assert subjects(findings) == list(range(0, 16_000, 25))[:MOST_HITS]
    assert findings.summary == "640 of 16,000 documents"
    assert 0 < parts[0].searched["map"] < 16_000
    assert parts[-1] == findings


def test_stored_text_gives_the_documents_that_find_gives(db):
    odd = [1.0, 1, Int64(2**60), None, math.inf, datetime(2020, 1, 2), {"$a": {"1": [0.1]}}, "é\n"]
    documents = [
        {"_id": n, "7": n, **({"v": odd[n % 9]} if n % 9 < 8 else {})} for n in range(3000)
    ]
    job = mapping(
        db, "emit(this.v, this['7']);", documents, "{query: {_id: {$gt: 3}}, limit: 2500}"
    )
    for _ in range(2):  # The columns are cached the second time.
        read = [each for part in job.parts(WATCH) for each in decode(part.text)]
        assert [repr(sorted(each.items())) for each in read] == [
            repr(sorted(each.items())) for each in documents[4:2504]
        ]


@pytest.mark.parametrize("condition", ["this.other.n == 11990", "doc.other.n == 11990 // last"])
def test_a_condition_may_read_a_field_that_map_does_not(db, condition):
    job = mapping(db, "var doc = this;\nemit(doc.k, 1);", DOCUMENTS)
    assert job.effects.fields == {"k"}
    assert subjects(search(job, [at(3, condition)], WATCH)) == [1199]


def test_only_the_needed_fields_are_read(db, monkeypatch):
    job, finds, command = mapping(db, "emit(this.k, 1);", DOCUMENTS), [], db.command
    monkeypatch.setattr(db, "command", lambda *given: finds.append(given[0]) or command(*given))
    search(job, [at(2, "this.x")], WATCH)
    assert [list(each["projection"]) for each in finds if "find" in each] == [["_id", "k", "x"]]


def test_state_and_chance_are_the_same_in_the_search_and_the_recording(db):
    job = mapping(db, "n++;\nvar r = Math.random();\nemit(1, 1);", DOCUMENTS, "{scope: {n: 0}}")
    findings = search(job, [at(3, "Math.random() > 2"), at(4, "n > 1000 && r < 0.2")], WATCH)
    assert 0 < len(findings.hits) < 100
    for hit in findings.hits[:3]:
        seen = shown(Recording(job, hit.call, WATCH), 2)
        assert float(seen["r"]) < 0.2
        assert int(seen["n"]) == hit.call.subject + 1 > 1000


def test_calls_that_throw_are_found_in_every_stage(db):
    options = "{finalize: function (key, n) { if (key == 2) throw Error('two'); return n; }}"
    reduce = "function (key, values) { return key ? 1 : null.a; }"
    job = mapping(db, "emit(this.k, this._id == 7 ? new Set() : 1);", DOCUMENTS, options, reduce)
    findings = search(job, [], WATCH)
    assert [str(hit.call) for hit in findings.hits] == [
        "map {_id: 7}",
        "reduce 0.0",
        "finalize 2.0",
    ]
    assert findings.hits[2].error == "two"
    assert (
        findings.summary == "1 of 1,200 documents, 1 of 3 keys in reduce, 1 of 2 keys in finalize"
    )


def test_a_breakpoint_in_a_helper_of_reduce_searches_the_keys(db):
    options = "{scope: {total: function (list) {\nreturn Array.sum(list); }}}"
    job = mapping(db, "emit(this.k, this.k);", DOCUMENTS, options, "(k, v) => total(v)")
    findings = search(job, [at(4, "list[0] > 0")], WATCH)
    assert (findings.summary, subjects(findings)) == ("2 of 3 keys in reduce", [1, 2])


def test_a_condition_that_throws_is_reported_and_the_search_goes_on(db):
    documents = [{"_id": 1, "a": {"b": 1}}, {"_id": 2}, {"_id": 3}, {"_id": 4, "a": {"b": 1}}]
    findings = search(mapping(db, "emit(1, 1);", documents), [at(2, "this.a.b")], WATCH)
    [fault] = findings.faults
    assert (subjects(findings), fault.count, fault.call.subject) == ([1, 4], 2, 2)
    assert fault.reason == "cannot read property 'b' of undefined"


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("this.k ==", "has a syntax error"),
        ("1); emit(1, 1); (1", "has a syntax error"),
        ("1) || (2", "has a syntax error"),
        ("/(/.test(1)", "has a syntax error"),
        ("this.k = 1", "changes a variable; to compare, write ==="),
    ],
)
def test_a_faulty_condition_is_refused(db, condition, message):
    with pytest.raises(Error, match=f"^line 2: the condition .* {message}"):
        search(mapping(db, "emit(1, 1);"), [at(2, condition)], WATCH)


def test_a_line_without_a_statement_stops_at_the_nearest_one(db):
    body = "// 2\nvar o = {\n  a: 1,\n};\nif (o.a &&\n  o.b) {\n\n  emit(1, 1);\n}"
    listing = mapping(db, body).listing
    stops = [points_at(listing, SourcePlace(line))[0].place.line for line in range(1, 11)]
    assert stops == [3, 3, 3, 3, 3, 6, 6, 9, 9, 11]
    assert points_at(listing, SourcePlace(12)) == points_at(listing, SourcePlace(3, "a.js")) == []


def test_stop_ends_a_search_that_is_caught_in_a_loop(db):
    job, watch = mapping(db, "for (;;);"), Watch()
    threading.Timer(0.2, watch.cancel).start()
    with pytest.raises(Error, match="stopped"):
        search(job, [at(2)], watch)


def test_lines_are_counted_and_the_slow_one_gets_the_time(db):
    body = """if (this.k == 5) {
        emit(0, 0);
      }
      for (var i = 0; i < this.k; i++)
        emit(this.k, 1);
      var slow = (function () { return "ab"; })().repeat(40000).replace(/a/g, "c");"""
    found = profile(mapping(db, body, DOCUMENTS[:30], reduce=REDUCE), WATCH)
    counts = {place.line: line.count for place, line in found.lines.items()}
    assert counts == {2: 30, 3: 0, 5: 30, 6: 30, 7: 30, 9: 2}
    assert max(found.lines, key=lambda place: found.lines[place].seconds).line == 7
    assert (found.documents, found.is_sample, found.failures) == (30, False, 0)


def test_a_slow_count_says_that_it_is_a_sample(db):
    found = profile(mapping(db, "emit(1, this.a.b);", MANY[:5000]), WATCH, seconds=0)
    assert found.is_sample
    assert 0 < found.documents == found.failures < 5000


def test_a_servers_data_is_debugged_without_a_write(mongod):
    with mapfold.open(mongod) as server:
        db = server.use("debugging")
        job = mapping(db, "emit(this.k, 1);", DOCUMENTS, "{out: 'rows', query: {k: 1}}", REDUCE)
        findings = search(job, [at(2, "this.other.n == 40"), at(4)], WATCH)
        assert findings.summary == "1 of 400 documents, 1 of 1 key in reduce"
        document, key = (Recording(job, hit.call, WATCH) for hit in findings.hits)
        assert shown(document, 0)["this"] == "{_id: 4, k: 1, other: {n: 40}}"
        assert shown(key, 1)["(returns)"] == "400"
        assert profile(job, WATCH).lines[SourcePlace(2)].count == 400
        assert [each["name"] for each in db.fetch({"listCollections": 1}, WATCH)] == ["c"]
        db.command({"dropDatabase": 1})
