import pytest
from bson import Code

COUNTER = "(function () { var n = 0; return function () { return %s; }; })()"


@pytest.mark.parametrize("place", ["server", "client"])
@pytest.mark.parametrize(
    "fields",
    [
        {"map": COUNTER % "emit(0, ++n)"},
        {"map": "function () { emit(0, next()); }", "scope": {"next": Code(COUNTER % "++n")}},
        {
            "map": "function () { emit(0, twice(1)); }",
            "scope": {"twice": Code("x => 2 * x", {"y": 1})},
        },
    ],
    ids=["a closure as map", "a closure in scope", "an arrow with a scope of its own"],
)
def test_a_function_keeps_its_meaning(remote, fields, place):
    remote.command({"insert": "orders", "documents": [{}, {}, {}]})
    job = {"mapReduce": "orders", "reduce": "(key, values) => Array.sum(values)", "runOn": place}
    assert remote.command(job | fields | {"out": {"inline": 1}})["results"] == [
        {"_id": 0, "value": 6}
    ]
