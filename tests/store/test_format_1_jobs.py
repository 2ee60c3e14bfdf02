"""A job of format 1, which is the texts of its editors, becomes a script with the same rows."""

import re
from dataclasses import asdict
from datetime import datetime

import pytest
from bson import Int64, ObjectId
from hypothesis import given, settings
from hypothesis import strategies as st

import mapfold
from mapfold.core.jobs.evaluation import evaluate
from mapfold.core.jobs.execution import run_job
from mapfold.core.jobs.script import Script
from mapfold.core.mapreduce.job import Job
from mapfold.core.store.format_1 import script_text
from mapfold.core.watch import Watch
from tests.strategies import as_bson

OID = "0123456789abcdef01234567"
DOCUMENTS = [
    {"_id": 1, "k": "a", "n": 1, "2": 1, "big": Int64(2**62 + 1), "at": datetime(2020, 1, 1)},
    {"_id": 2, "k": "a", "n": 2, "2": 3, "big": Int64(2**62), "ref": ObjectId(OID)},
    {"_id": 3, "k": "b//", "n": 4, "2": 2, "at": datetime(2021, 1, 1)},
]
BODIES = {
    "map": ("", ["emit(this.k, this.n)", "var n = this.n;\nemit(`${this.k}\n`, n); // each"]),
    "reduce": ("k, v", ["return Array.sum(arguments[1]);", "arguments[1].join('\\\n')"]),
    "finalize": ("k, v", ["return [arguments[1], typeof rate == 'undefined' || rate]"]),
}
SPELLINGS = [
    "BODY",
    "// first\nBODY // last",
    "function (ARGUMENTS) {\r\n  BODY\r\n}",
    "/* first */ function named(ARGUMENTS) { BODY\n}; // last\n",
    "// first\nvar f = function (ARGUMENTS) { BODY\n};",
    "const /* within */ f =\n(function (ARGUMENTS) { BODY\n})",
]
PARTS = {
    "query": [
        *("{}", "n: {$gt: 1}", "n: {$gt: 1} // least", "// first\n{k: 'b//'} // last", "k: 'b//'"),
        *(f"{{big: {2**62 + 1}}} /* exact */", f'{{"ref": {{"$oid": "{OID}"}}}}', "{k: /^a/}"),
        *('at: {$gt: {$date: "2020-06-01T00:00:00Z"}} // recent', "at: new Date('2020-01-01')"),
        *("{ref: undefined}", "$where: function () { return this.n > 1 /* inner */ }", "// none"),
    ],
    "sort": ["n: -1", "{k: 1, 2: -1} // by both"],
    "scope": ["rate: 2.0", f"{{rate: {2**62 + 1}, // exact\n f: x => x}}", "rate: Long(3)"],
    "options": ["{maxTimeMS: 60000}", "skipSingleValues: true // old", "/* fewer */ {limit: 1}"],
}


@st.composite
def jobs(draw):
    texts = {
        stage: draw(st.sampled_from(SPELLINGS))
        .replace("ARGUMENTS", arguments)
        .replace("BODY", draw(st.sampled_from(bodies)))
        for stage, (arguments, bodies) in BODIES.items()
    }
    texts["finalize"] *= draw(st.booleans())
    texts |= {part: draw(st.just("") | st.sampled_from(each)) for part, each in PARTS.items()}
    if cut := draw(st.none() | st.sampled_from(sorted(texts))):
        texts[cut] = texts[cut][: draw(st.integers(0, len(texts[cut])))]
    mode = draw(st.sampled_from(["inline", "temporary", "replace"]))
    database = draw(st.sampled_from(["", "my-shop"]))
    limit = draw(st.sampled_from([0, 2]))
    return Job("stats", **texts, limit=limit, out_mode=mode, out_collection="t", database=database)


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    with mapfold.open(tmp_path_factory.mktemp("old") / "a.mapfold") as database:
        for name in ("test", "my-shop"):
            database.command({"insert": "stats", "documents": DOCUMENTS, "$db": name})
        yield database


def rows(db, job):
    return as_bson(list(run_job(db, job, Watch()).rows.documents(None, Watch())))


@settings(max_examples=100)
@given(job=jobs())
def test_it_gives_the_same_rows_or_keeps_all_that_was_typed(db, job):
    """`Job.command` reads its texts as format 1's mapfold did."""
    text = script_text(asdict(job))
    typed = [getattr(job, part) for part in (*BODIES, *PARTS)]
    try:
        expected = rows(db, job)
    except mapfold.Error:
        for part in typed:
            words = set(re.findall(r"[a-zA-Z]{2,}", part)) - RESPELLED
            assert words <= set(re.findall(r"[a-zA-Z]+", text)), text
        return
    [step] = evaluate(db, Script(text), Watch()).complete()
    assert rows(db, step.job) == expected, text
    for comment in re.findall(r"// \w+|/\* \w+ \*/", "\n".join(typed)):
        assert comment in text


# What stands around a whole function, or is written another way in a whole document.
RESPELLED = {"var", "const", "oid", "date", "new", "Date", "undefined", "Long"}


@pytest.mark.parametrize("part", [*BODIES, *PARTS])
def test_half_typed_text_does_not_become_a_write(db, part):
    job = Job("stats", **{"map": "emit(1, 1)", "reduce": "1", part: "db.c.drop()"})
    text = script_text(asdict(job))
    assert "db.c.drop()" in text
    assert not evaluate(db, Script(text), Watch(), may_read=False).needs_reads
