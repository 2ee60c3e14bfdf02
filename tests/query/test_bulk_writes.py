"""The short cuts of bulk writes give what the plain ways do."""

import random
from dataclasses import replace
from datetime import datetime

import pytest
from hypothesis import given

from mapfold import Error, Watch
from mapfold.core.namespace import Namespace
from mapfold.core.query.context import Context
from mapfold.core.query.filters import All
from mapfold.core.query.indexes import building
from mapfold.core.query.indexes.index import Index
from mapfold.core.query.updates.fieldwise import FieldwiseUpdate
from mapfold.core.query.updates.update import parse_update
from mapfold.core.store import catalog
from mapfold.core.values.stored import canonical, encode, tagged_columns
from tests import strategies
from tests.differential import data
from tests.differential.kinds import updates
from tests.query.test_access import INDEXES


def outcome(action, *arguments):
    try:
        return action(*arguments)
    except Error as error:
        return error.code, error.message


@pytest.mark.parametrize("seed", range(4))
def test_an_update_of_some_fields_is_that_of_the_whole_document(db, seed):
    chance, context, compared = random.Random(seed), Context(db.file, "test", Watch()), 0
    for _ in range(300):
        spec = canonical(updates.statement(chance)["u"])
        change = outcome(parse_update, spec, [], context)
        if type(change) is tuple or change.fields is None or "$currentDate" in spec:
            continue
        whole, of_many = replace(change, fields=None), change.for_many(All())
        for document in data.documents(chance) * 2:  # The second time, each value is known.
            body = encode(document | {"7": 1, "$odd": {"$date": 2}})
            expected = outcome(whole.changed, body, All())
            assert outcome(change.changed, body, All()) == expected, spec
            assert outcome(of_many, body) == expected, spec
            compared += 1
    assert compared > 500


@given(strategies.documents)
def test_an_update_of_many_keeps_the_text_of_other_fields(document):
    body = encode({"_id": 1, "\x1f\x7f\u2028/é": 1, **document})
    assert FieldwiseUpdate({}, All()).changed(body) == (body, False)


def test_indexes_built_in_several_runs_hold_what_inserts_give(db, monkeypatch):
    def entries(name):
        sql = "SELECT i.id FROM collection_index i JOIN collection c ON collection = c.id"
        with db.file.reading():
            tables = db.file.execute(f"{sql} WHERE name = ? ORDER BY 1", (name,)).fetchall()
            rows = "SELECT key, checksum FROM entries_{} ORDER BY key, number"
            return [db.file.execute(rows.format(*table)).fetchall() for table in tables]

    monkeypatch.setattr(building, "_RUN_LENGTH", 1000)
    documents = data.documents(random.Random(2), 4500)
    indexes = [index for index in INDEXES if "c.a" not in index["key"]]
    db.command({"createIndexes": "before", "indexes": indexes})
    for name in ("before", "after"):
        assert db.command({"insert": name, "documents": documents})["n"] == len(documents)
    db.command({"createIndexes": "after", "indexes": indexes})
    assert entries("after") == entries("before") != []
    assert db.command({"validate": "after"})["valid"]  # It makes keys from decoded documents.


@pytest.mark.parametrize("ordered", [True, False])
def test_a_failure_among_many_statements_leaves_the_others_done_once(db, ordered):
    db.command({"insert": "c", "documents": [{"_id": 0, "n": 0}, {"_id": 1, "n": "text"}]})
    failing = [100, 101, 700]
    batch = [{"q": {"_id": int(at in failing)}, "u": {"$inc": {"n": 1}}} for at in range(900)]
    reply = db.command({"update": "c", "updates": batch, "ordered": ordered})
    assert [each["index"] for each in reply["writeErrors"]] == failing[: 1 if ordered else None]
    [counter] = db.rows(db.command({"find": "c", "filter": {"_id": 0}}))
    assert counter["n"] == reply["nModified"] == (100 if ordered else 897)


@pytest.mark.parametrize("key", [{"a": 1}, {"a.b": -1}, {"c": 1, "a": -1}, {"a.0": 1, "c": 1}])
def test_entries_of_tagged_values_are_those_of_the_documents(db, key):
    chance = random.Random(3)
    scalars = [None, 1, 1.0, -2.5, "x", "", "\0", True, {}, {"b": 2}, datetime(1960, 1, 2)]
    leaves = [*scalars, [], *(chance.choices([*scalars, [1], []], k=3) for _ in range(12))]
    db.command({"createIndexes": "c", "indexes": [{"key": key}]})
    with db.file.writing():
        _, index = Index.all_of(catalog.require(db.file, Namespace("test", "c")))
        for _ in range(200):
            choices = [{}, *({"a": x} for x in leaves), *({"a": {"b": x}} for x in leaves)]
            documents = [x | {"c": chance.choice(scalars)} for x in chance.choices(choices, k=3)]
            tagged = tagged_columns(map(encode, documents), index.fields)
            entries = zip(*index.entries_of(range(3), tagged), strict=True)
            assert sorted(entries) == sorted(index.rows(list(enumerate(documents))))


def test_a_unique_index_refuses_a_repeat_from_an_earlier_run(db, monkeypatch):
    monkeypatch.setattr(building, "_RUN_LENGTH", 1000)
    db.command({"insert": "c", "documents": [{"n": n % 4400} for n in range(4401)]})
    indexes = [{"key": {"m": 1}}, {"key": {"n": 1}, "unique": True}]
    with pytest.raises(Error, match=r"dup key: \{ ?n: 0"):
        db.command({"createIndexes": "c", "indexes": indexes})
    assert len(list(db.rows(db.command({"listIndexes": "c"})))) == 1
