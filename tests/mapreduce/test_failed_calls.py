""" "Not a function" names the method and the value, and printed text names what printed it."""

import pytest

from mapfold import Error
from mapfold.core.insight.check.checking import check_job
from mapfold.core.insight.preview.focus import AtPosition
from mapfold.core.insight.preview.previewer import JobPreviewer
from mapfold.core.log_text import origin_of
from mapfold.core.watch import Watch
from tests.insight.test_check import job

DOCUMENTS = [{"_id": n, "k": k, "n": n, "tags": "x,y"} for n, k in enumerate("aab")]
DOCUMENTS[1]["tags"] = ["x"]
SPLIT = 'this.tags.split is not a function; this.tags is the array [ "x" ]'


@pytest.mark.parametrize(
    ("failing", "reason"),
    [
        (job(map="print('é'); emit(this.k.trim(), this.tags.split(this.k.trim()).length)"), SPLIT),
        (job(map="this.tags\n  .split(',')\n  .forEach(t => emit(t, 1))"), SPLIT),
        (
            job(map="emit(1, this.n.trim())"),
            "this.n.trim is not a function; this.n is the number 0",
        ),
        (
            job(map="emit(1, this.k.length())"),
            "this.k.length is not a function; it is the number 1",
        ),
        (job(map="this.size()"), "this.size is not a function; it is undefined"),
        (job("return Array.mean(vs)"), "Array.mean is not a function; it is undefined"),
        (job("return vs.sum()"), "vs.sum is not a function; vs is the array [ 0, 1 ]"),
        (job("return vs.map(3)"), "what map was given to call is not a function"),
        (
            job(finalize="return k.at(0).up()"),
            'k.at(0).up is not a function; k.at(0) is the text "a"',
        ),
        (job(map="rate(1)", scope="{rate: 2}"), "rate is not a function; it is the number 2"),
        (
            job(map="f(this.n)", scope="{f: function (x) { return x.trim(); }}"),
            "x.trim is not a function; x is the number 0 (in f, line 1)",
        ),
        # The first call has used up what a second one would need.
        (
            job("while (vs.length) vs.pop().trim()", "emit(this.n, 1)"),
            "vs.pop().trim is not a function",
        ),
    ],
)
def test_a_run_and_a_check_say_what_was_not_a_function(db, failing, reason):
    db.command({"insert": "c", "documents": DOCUMENTS})
    for action in (lambda: db.command(failing.command()), lambda: check_job(db, failing, Watch())):
        with pytest.raises(Error) as raised:
            action()
        assert raised.value.details["reason"] == reason


def test_finding_out_neither_emits_nor_prints_again(db):
    db.command({"insert": "c", "documents": DOCUMENTS})
    previewer = JobPreviewer(db)
    shown = previewer.preview(job(map="print(1); emit(1, 1); this.n.x()"), AtPosition(0), Watch())
    previewer.close()
    assert (shown.emits, shown.printed) == ([(1, 1)], ["1"])


def test_printed_text_knows_its_document_or_key(db):
    db.command({"insert": "c", "documents": [{"_id": f"d{n}", "n": n} for n in range(5000)]})
    printing = job(
        "print('r'); return Array.sum(vs)",
        "if (this.n % 2400 == 1) print(this.n); emit(this.n % 2, 1)",
        "print('f'); return v",
        query="{n: {$gt: 0}}",
    )
    texts = []
    db.command(printing.command(), Watch(log=texts.append))
    assert [(text, *origin_of(text)[:2]) for text in texts] == [
        *((str(n), "map", f"d{n}") for n in (1, 2401, 4801)),
        *((stage[0], stage, key) for stage in ("reduce", "finalize") for key in (0, 1)),
    ]
