"""Fields whose names no path can spell."""

import pytest

from mapfold import Watch
from mapfold.core.browsing.sources import ColumnSort
from mapfold.core.errors import Error
from mapfold.core.insight.schema.aliases import alias_of
from mapfold.core.namespace import Namespace
from mapfold.core.summaries.choices import Join, Key, Measure
from mapfold.core.summaries.jobs.script import job_script
from tests.summaries.asking import Question, fill

NUMBER, PAID = "Order No.", "$ paid"
ORDERS = [{NUMBER: "a", PAID: 2}, {NUMBER: "b", PAID: 5}, {NUMBER: "a", PAID: 1}, {PAID: 7}]


def test_they_are_grouped_by_measured_and_sorted_by(either):
    fill(either, ORDERS)
    paid = Measure("sum", alias_of(PAID))
    question = Question(either, keys=[Key(alias_of(NUMBER))], measures=[paid])
    assert question.rows == [(None, 7), ("a", 3), ("b", 5)]
    row = question.documents[1]
    behind = question.answer.behind(row, (list(row)[1],))
    found = list(behind.documents(ColumnSort((PAID,), False), Watch()))
    assert found == [{"_id": 2, **ORDERS[2]}, {"_id": 0, **ORDERS[0]}]
    with pytest.raises(Error, match="has a dot"):
        job_script(question.summary, Namespace("test", "c"), question.census)


def test_they_are_joined_by(either):
    fill(either, ORDERS)
    fill(either, [{"code": "a", "town": "Rome"}], "far")
    join = Join("far", alias_of(NUMBER), "code", "far")
    question = Question(either, keys=[Key("far.town")], joins=[join])
    assert question.rows == [(None, 2), ("Rome", 2)]


def test_a_path_that_starts_with_a_dollar_is_no_variable(either):
    fill(either, [{"$ROOT": "a", "$NOW": {"n": 2}, "n": 5}, {"n": 7}])
    fill(either, [{"code": "a", "town": "Rome"}], "far")
    measures = [Measure("sum", "$NOW.n"), Measure("sum", "$CURRENT.n")]
    keys, joins = [Key("$ROOT"), Key("far.town")], [Join("far", "$ROOT", "code", "far")]
    question = Question(either, keys=keys, measures=measures, joins=joins)
    assert question.rows == [(None, None, 0, 0), ("a", "Rome", 2, 0)]
