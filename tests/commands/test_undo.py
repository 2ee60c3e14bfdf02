import random

import pytest

import mapfold

JOB = {"mapReduce": "c", "map": "emit(this.v, 1)", "reduce": "(key, ones) => Array.sum(ones)"}
CHANGES = [
    {"insert": "c", "documents": [{"v": 9}, {"_id": 1}, {"v": 0.0}], "ordered": False},
    {"insert": "new", "documents": [{"v": 1}]},
    {"update": "c", "updates": [{"q": {"v": {"$gt": 1}}, "u": {"$inc": {"v": 1}}, "multi": True}]},
    {"update": "c", "updates": [{"q": {"_id": "x"}, "u": {"v": [1, 2]}, "upsert": True}]},
    {"delete": "c", "deletes": [{"q": {"v": {"$lt": 2}}, "limit": 0}]},
    {"createIndexes": "c", "indexes": [{"key": {"w": -1}}]},
    {"dropIndexes": "c", "index": "*"},
    {"drop": "out"},
    {"drop": "c"},
    {"dropDatabase": 1},
    {"renameCollection": "test.out", "to": "test.c", "dropTarget": True},
    *(
        {**JOB, "out": {mode: name}}
        for mode in ("replace", "merge", "reduce")
        for name in ("c", "out")
    ),
    {"aggregate": "c", "pipeline": [{"$out": "out"}], "cursor": {}},
]


def contents(db):
    def rows(command):
        return list(db.rows(db.command(command)))

    return repr(
        [
            (
                each["name"],
                rows({"find": each["name"]}),
                rows({"find": each["name"], "filter": {"v": {"$gte": 0}}}),
                sorted(index["name"] for index in rows({"listIndexes": each["name"]})),
            )
            for each in rows({"listCollections": 1})
        ]
    )


@pytest.fixture
def shop(db):
    db.command({"insert": "c", "documents": [{"_id": n, "v": n % 4} for n in range(10)]})
    db.command({"createIndexes": "c", "indexes": [{"key": {"v": 1}}]})
    db.command({"insert": "out", "documents": [{"_id": 1, "value": 5}]})
    return db


@pytest.mark.parametrize("seed", range(25))
def test_any_run_of_changes_can_be_undone_and_redone(shop, seed):
    states = [contents(shop)]
    for token, change in enumerate(random.Random(seed).choices(CHANGES, k=5)):
        try:
            shop.command({**change, "$undo": str(token)})
        except mapfold.Error as error:
            assert error.code in (26, 53)  # noqa: PT017 - an earlier change took its input
        states.append(contents(shop))
    for _ in range(2):
        for token in reversed(range(5)):
            shop.command({"undo": str(token)})
            assert contents(shop) == states[token]
        for token in range(5):
            shop.command({"undo": str(token)})
            assert contents(shop) == states[token + 1]


EDIT = {"update": "c", "updates": [{"q": {"_id": 1}, "u": {"$inc": {"v": 1}}}]}


@pytest.mark.parametrize(
    ("change", "meanwhile", "words"),
    [
        (EDIT, EDIT, "has changed since"),
        (EDIT, {"drop": "c"}, "dropped or replaced"),
        ({**JOB, "out": "c"}, {"insert": "c", "documents": [{}]}, "has changed since"),
        ({"drop": "c"}, {"create": "c"}, "another collection named c"),
        (CHANGES[4], {"insert": "c", "documents": [{"_id": 0}]}, "duplicate key"),
    ],
)
def test_undo_refuses_to_lose_a_later_change(shop, change, meanwhile, words):
    shop.command({**change, "$undo": "a"})
    shop.command(meanwhile)
    before = contents(shop)
    with pytest.raises(mapfold.Error, match=words):
        shop.command({"undo": "a"})
    assert contents(shop) == before


def test_a_change_to_another_document_does_not_stand_in_the_way(shop):
    shop.command({**EDIT, "$undo": "a"})
    shop.command({"insert": "c", "documents": [{"v": 1}]})
    shop.command({"undo": "a"})
    assert shop.command({"count": "c", "query": {"v": 1}})["n"] == 4


def test_forgetting_frees_a_dropped_collection(shop):
    def tables():
        with shop.file.reading():
            return shop.file.execute("SELECT count(*) FROM collection").fetchone()[0]

    shop.command({"drop": "c", "$undo": "a"})
    assert tables() == 2
    shop.command({"forgetUndo": "a"})
    assert tables() == 1


@pytest.mark.parametrize("token", ["unused", "forgotten", "lost"])
def test_undo_fails_without_its_steps(shop, token):
    for each in ("forgotten", "lost"):
        shop.command({**EDIT, "$undo": each})
    shop.command({"forgetUndo": "forgotten"})
    with shop.file.writing():
        shop.file.execute("DELETE FROM undo_step")
    with pytest.raises(mapfold.Error, match="nothing to undo"):
        shop.command({"undo": token})
