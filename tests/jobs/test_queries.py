import pytest

from mapfold.core.javascript.literal import parse_document
from mapfold.core.jobs import query_history
from mapfold.core.jobs.queries import TypedQuery, plain_query
from mapfold.core.namespace import Namespace
from mapfold.core.workspace import Workspace

ORDERS = Namespace("test", "orders")


@pytest.mark.parametrize(
    "source", [ORDERS, Namespace("a'b", 'x".y'), Namespace("test", "stats", "P")]
)
@pytest.mark.parametrize(
    "filter",
    [
        "",
        "a: /x\\)/i, b: 'é' // why",
        '{at: {$gt: ISODate("2025-03-01")}}',
        "n: 1234567890123456789",
        '{_id: {"$oid": "aaaaaaaaaaaaaaaaaaaaaaaa"}}',
    ],
)
def test_a_query_comes_back_from_its_script(source, filter):
    query = TypedQuery(filter, ("a.b", "c d"), (("z", -1), ("a.b", 1)), 5, 10)
    found, read = plain_query(query.script(source), source.connection, "")
    assert (found, parse_document(read.filter)) == (source, parse_document(filter))
    assert (read.fields, read.sort, read.skip, read.limit) == (query.fields, query.sort, 5, 10)


@pytest.mark.parametrize(
    "text",
    [
        "var n = 1; db.orders.find({n: n})",
        "db.orders.find({n: 1 + Math.random()})",
        "// Why\ndb.orders.find()",
        "db.orders.find() /* why */ .limit(1)",
        "db.orders.find({}, {a: 0})",
        "db.orders.find().sort({a: {$meta: 'textScore'}})",
        "db.orders.find().hint({a: 1})",
        "db.orders.find().limit(-1)",
        "db.orders.find().limit()",
        "db.orders.find({a: {$date: 1}})",
        "db.orders.aggregate([])",
        "db.orders.find({",
    ],
)
def test_a_script_that_says_more_is_no_plain_query(text):
    assert plain_query(text, "", "") is None


def test_the_history_is_bounded_and_holds_no_password(tmp_path, monkeypatch):
    monkeypatch.setattr(query_history, "_PER_COLLECTION", 3)
    monkeypatch.setattr(query_history, "_IN_ALL", 4)
    with Workspace(tmp_path / "w.mapfold") as workspace:
        history, users = workspace.queries, Namespace("test", "users")
        for text in (
            "n: 1",
            "n: 2",
            "n: 3",
            "n: 'zebra'",
            "n: 3",
            "",
            "password: 'x'",
            "1" * 30_000,
        ):
            history.record(ORDERS, TypedQuery(text))
        assert [each.filter for each in history.latest(ORDERS)] == ["n: 3", "n: 'zebra'", "n: 2"]
        for limit in (1, 2):
            history.record(users, TypedQuery(sort=(("a", 1),), limit=limit))
        assert history.latest(users)[0] == TypedQuery(sort=(("a", 1),), limit=2)
        assert len(history.latest(ORDERS)) == 2
        workspace.clear_history()
        assert history.latest(ORDERS) == []
    assert b"zebra" not in (tmp_path / "w.mapfold").read_bytes()
