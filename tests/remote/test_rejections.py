"""The sentence for a rejected write, from a real server and from a workspace."""

import pytest

import mapfold
from mapfold.cli import main
from mapfold.core.insight.schema.description import schema_of
from mapfold.core.insight.schema.drafting import draft_validator
from mapfold.core.remote.confirmation import without_write_errors
from mapfold.core.watch import Watch


def rule(**keywords):
    return {"$jsonSchema": {"properties": {"a": keywords}}}


CASES = [
    ({"$jsonSchema": {"required": ["a", "b"]}}, {}, "a is required; b is required"),
    (
        rule(bsonType=["int", "null"]),
        {"a": "7"},
        'a must be of type int or null, but is "7" (string)',
    ),
    (rule(minimum=0, description="an age"), {"a": -1}, "a must be at least 0, but is -1 (an age)"),
    (rule(maximum=5, exclusiveMaximum=True), {"a": 5}, "a must be less than 5, but is 5"),
    (rule(enum=["x", 1]), {"a": "y"}, 'a must be one of ["x", 1], but is "y"'),
    (rule(pattern="^x"), {"a": "y"}, 'a must match "^x", but is "y"'),
    (rule(minItems=2), {"a": [1]}, "a must have a length of at least 2, but is [1]"),
    (rule(uniqueItems=True), {"a": [1, 1]}, "a must have no repeated items, but is [1, 1]"),
    (rule(items={"required": ["b"]}), {"a": [{"b": 1}, {}]}, "a.1.b is required"),
    (rule(items=[{}, {"minimum": 2}]), {"a": [0, 1]}, "a.1 must be at least 2, but is 1"),
    (rule(items=[{}], additionalItems=False), {"a": [0, 1]}, "a has too many items"),
    (rule(additionalProperties=False), {"a": {"b": 1}}, "a.b is not an allowed field"),
    (rule(additionalProperties={"maximum": 0}), {"a": {"b": 1}}, "a.b must be at most 0, but is 1"),
    (
        rule(patternProperties={"^b": {"maximum": 0}}),
        {"a": {"bc": 1}},
        "a.bc must be at most 0, but is 1",
    ),
    (rule(dependencies={"b": ["c"]}), {"a": {"b": 1}}, "a.c is required with a.b"),
    (rule(dependencies={"b": {"required": ["c"]}}), {"a": {"b": 1}}, "a.c is required"),
    (rule(allOf=[{}, {"minimum": 2}]), {"a": 1}, "a must be at least 2, but is 1"),
    (
        rule(anyOf=[{"required": ["b"]}, {"required": ["c"]}]),
        {"a": {}},
        "either a.b is required, or a.c is required",
    ),
    (rule(oneOf=[{}, {}]), {"a": 1}, "a must match only one of the schemas in oneOf"),
    (rule(**{"not": {"minimum": 0}}), {"a": 1}, "a breaks the validator’s rule “not”"),
    (
        {"a": {"$gt": 1}, "b": 2},
        {"a": 1},
        "a must be greater than 1, but is 1; b must be 2, but is missing",
    ),
    ({"a.b": {"$exists": True}}, {}, "a.b is required"),
    ({"a": {"$exists": False}}, {"a": 1}, "a is not an allowed field"),
    ({"a": {"$ne": 1}}, {"a": 1}, "a must not be 1, but is 1"),
    ({"a": {"$nin": [1]}}, {"a": 1}, "a must be none of [1], but is 1"),
    ({"a": {"$type": "string"}}, {"a": 1}, "a must be of type string, but is 1 (int)"),
    ({"a": {"$regex": "^x"}}, {"a": "y"}, 'a must match "^x", but is "y"'),
    ({"a": {"$mod": [2, 0]}}, {"a": 1}, "a must satisfy {$mod: [2, 0]}, but is 1"),
    ({"a": {"$not": {"$gt": 0}}}, {"a": 1}, "the document must not match {a: {$gt: 0}}"),
    ({"$nor": [{"a": 1}]}, {"a": 1}, "the document must not match {a: 1}"),
    ({"$expr": {"$lt": ["$a", 1]}}, {"a": 1}, 'the document must satisfy {$lt: ["$a", 1]}'),
    (
        {"$jsonSchema": {"required": list("abcdef")}},
        {},
        "a is required; b is required; c is required; d is required; and 2 more",
    ),
]


@pytest.fixture(scope="module")
def server(mongod):
    with mapfold.open(f"{mongod}rejections") as database:
        yield database
        database.command({"dropDatabase": 1})


@pytest.fixture(params=["server", "db"])
def database(request):
    return request.getfixturevalue(request.param)


def insert(database, validator, *documents):
    database.command({"drop": "c"})
    database.command({"create": "c", "validator": validator})
    return without_write_errors(database.command({"insert": "c", "documents": list(documents)}))


@pytest.mark.parametrize(("validator", "document", "reason"), CASES)
def test_the_field_and_the_rule_are_named(database, validator, document, reason):
    with pytest.raises(mapfold.Error) as caught:
        insert(database, validator, {"_id": 1, **document})
    assert str(caught.value) == f"Document failed validation (_id 1): {reason}"


def test_a_command_that_fails_whole_gives_the_reason(database):
    insert(database, rule(minimum=0), {"a": 1})
    with pytest.raises(mapfold.Error, match="a must be at least 0, but is -1"):
        database.command({"findAndModify": "c", "update": {"$set": {"a": -1}}})


def test_a_draft_passes_its_sample_and_no_more(database):
    sample = [
        {"_id": 1, "n": 1, "at": {"x": "a"}, "lines": [{"q": 1, "note": None}], "a.b": 1},
        {"_id": 2, "n": 1.5, "lines": {"q": 2}, "grid": [[1], "x"]},
        {"_id": 3, "n": 2, "at": None, "lines": []},
    ]
    draft = draft_validator(schema_of(sample, Watch()))
    assert insert(database, draft, *sample)["n"] == 3
    with pytest.raises(mapfold.Error) as caught:
        insert(database, draft, {"_id": 4, "at": {}, "lines": [{}]})
    assert all(f"{path} is required" in str(caught.value) for path in ("at.x", "lines.0.q", " n"))


def test_a_draft_covers_names_that_no_path_spells(database):
    sample = [
        {"Order No.": 1, "$ paid": {"in": "EUR"}, "at": {"St.": "a"}, "lines": [{"Qty.": 1}]},
        {"Order No.": 2, "at": {"St.": "b"}},
    ]
    draft = draft_validator(schema_of(sample, Watch()))
    assert insert(database, draft, *sample, sample[1] | {"Order Nos": "x"})["n"] == 3
    wrong = [{"Order No.": "1"}, {"$ paid": {}}, {"at": {"St.": 1}}, {"lines": [{"Qty.": "1"}]}]
    for document in ({"at": {"St.": "b"}}, *(sample[1] | each for each in (*wrong, {"at": {}}))):
        with pytest.raises(mapfold.Error, match="failed validation"):
            insert(database, draft, document)


def test_an_import_gives_the_reason(db, tmp_path, capsys):
    db.command({"create": "c", "validator": rule(minimum=0)})
    (file := tmp_path / "c.json").write_text('{"a": 1}\n{"a": -1}\n')
    assert main(["import", str(tmp_path / "test.mapfold"), str(file)])
    assert "a must be at least 0, but is -1" in capsys.readouterr().err
