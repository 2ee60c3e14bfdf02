import pytest

import mapfold


@pytest.fixture
def shop(db):
    db.command({"insert": "c", "documents": [{"_id": 1, "v": "é"}, {"_id": 2, "v": "a"}]})
    db.command({"createIndexes": "c", "indexes": [{"key": {"v": 1}, "unique": True}]})
    db.command({"insert": "c", "documents": [{}], "$db": "other"})
    return db


def databases(db):
    return [each["name"] for each in db.command({"listDatabases": 1})["databases"]]


def test_statistics_count_documents_indexes_and_bytes(shop):
    figures = shop.command({"collStats": "c"})
    assert (figures["count"], figures["size"], list(figures["indexSizes"])) == (
        2,
        35,
        ["_id_", "v_1"],
    )
    whole = shop.command({"dbStats": 1})
    assert (whole["collections"], whole["objects"], whole["dataSize"]) == (1, 2, 35)


def test_dropping_a_database_leaves_the_others(shop):
    shop.command({"dropDatabase": 1})
    assert databases(shop) == ["other"]


def test_a_collection_moves_to_another_database_with_its_indexes(shop):
    shop.command({"renameCollection": "test.c", "to": "third.d", "$db": "admin"})
    assert databases(shop) == ["other", "third"]
    reply = shop.use("third").command({"insert": "d", "documents": [{"v": "a"}]})
    assert reply["writeErrors"][0]["keyValue"] == {"v": "a"}


@pytest.mark.parametrize(
    ("index", "code"),
    [
        ({"key": {"v": "text"}}, 115),
        ({"key": {"v": "2dsphere"}}, 115),
        ({"key": {"$**": 1}}, 115),
        ({"key": {"at": 1}, "expireAfterSeconds": 0}, 115),
        ({"key": {"v": 0}}, 67),
        ({"key": {"w": 1}, "partialFilterExpression": {"w": {"$ne": 1}}}, 67),
        ({"key": {"v": 1}, "name": "again", "unique": True}, 85),
        ({"key": {"w": 1}, "name": "v_1"}, 86),
        ({"key": {"w": 1}, "unique": True}, 11000),
    ],
)
def test_a_refused_index_leaves_none_of_its_command_behind(shop, index, code):
    with pytest.raises(mapfold.Error) as failure:
        shop.command({"createIndexes": "c", "indexes": [{"key": {"fine": 1}}, index]})
    assert failure.value.code == code
    assert shop.command({"collStats": "c"})["nindexes"] == 2


def test_paths_through_one_array_are_paired_and_two_arrays_are_refused(db):
    db.command(
        {"createIndexes": "c", "indexes": [{"key": {"a.x": 1, "a.y": 1, "b": 1}, "unique": True}]}
    )
    documents = [
        {"a": [{"x": 1, "y": 1}, {"x": 2, "y": 2}]},
        {"a": [{"x": 1, "y": 2}]},
        {"a": {"x": 2, "y": 2}},
        {"a": [{"x": 3}], "b": [1]},
    ]
    reply = db.command({"insert": "c", "documents": documents, "ordered": False})
    assert [(each["index"], each["code"]) for each in reply["writeErrors"]] == [
        (2, 11000),
        (3, 171),
    ]
