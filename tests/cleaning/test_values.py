import random
from datetime import datetime

import pytest
from bson import Decimal128, Int64, ObjectId
from msgspec.structs import replace

from mapfold.core.cleaning import reading
from mapfold.core.cleaning.converting import Convert, likely_type
from mapfold.core.cleaning.planning import names_needed, plan_cleaning
from mapfold.core.cleaning.reading import Group, Snapshot, read_snapshot
from mapfold.core.cleaning.text import ChangeCase, Fill, Replace, Split, Trim
from mapfold.core.cleaning.writing import WriteCounts, write_plan
from mapfold.core.editing.ambiguity import AmbiguityError
from mapfold.core.editing.differences import same
from mapfold.core.errors import Error
from mapfold.core.watch import Watch

ID = "65a1b2c3d4e5f60718293a4b"


def cleaned(cleaner, values):
    """What the values become, and how many fail."""
    groups = [Group({"v": value}, [place]) for place, value in enumerate(values)]
    plan = plan_cleaning(Snapshot(("v",), groups, []), ("v",), cleaner, Watch())
    new = {group.places[0]: fields["v"] for group, fields in plan.changes}
    return [new.get(place, value) for place, value in enumerate(values)], plan.failed.count


def planned(target, column, cleaner, query=None):
    snapshot = read_snapshot(target, query or {}, names_needed(column, cleaner))
    return plan_cleaning(snapshot, column, cleaner, target.watch)


def fill(target, documents):
    target.command("insert", documents=[{"_id": n, **each} for n, each in enumerate(documents)])


def stored(target):
    return [{k: v for k, v in each.items() if k != "_id"} for each in target.find({}, 0)]


@pytest.mark.parametrize(
    ("wanted", "before", "after", "failures"),
    [
        (
            "number",
            ["$1,200", "($3.50)", " 7 ", "N/A", "", "tbd"],
            [1200.0, -3.5, 7.0, None, None, "tbd"],
            1,
        ),
        ("number", ["1.200", "3,5", "45%"], [1200.0, 3.5, 0.45], 0),
        ("number", ["007", "3000000000", 5, None, True], [7, Int64(3 * 10**9), 5, None, True], 1),
        ("number", ["$1", "$2", "€3"], [1, 2, "€3"], 1),
        ("number", [Decimal128("1.5"), ["1", ["2"]], {"a": "1"}], [1.5, [1, [2]], {"a": "1"}], 1),
        ("decimal", ["1,5", 1.234], [Decimal128("1.5"), Decimal128("1.234")], 0),
        ("date", ["01/02/2024", "13/02/2024"], [datetime(2024, 2, 1), datetime(2024, 2, 13)], 0),
        (
            "date",
            ["Mar 3, 2024", 20240131, "2024-02-30"],
            [datetime(2024, 3, 3), datetime(2024, 1, 31), "2024-02-30"],
            1,
        ),
        ("date", ["2024-01-01 10:00:00.1239"], [datetime(2024, 1, 1, 10, 0, 0, 123000)], 0),
        ("boolean", ["Yes", "n", 1, 2, "maybe"], [True, False, True, 2, "maybe"], 2),
        ("objectId", [ID, "x"], [ObjectId(ID), "x"], 1),
        ("json", ['{"a": [1]}', "[1", "[]"], [{"a": [1]}, "[1", []], 1),
        (
            "text",
            [1, 2.5, True, ObjectId(ID), " a ", None],
            ["1", "2.5", "true", ID, " a ", None],
            0,
        ),
    ],
)
def test_converting(wanted, before, after, failures):
    values, failed = cleaned(Convert(wanted), before)
    assert same(values, after), values
    assert failed == failures


@pytest.mark.parametrize(
    ("wanted", "values", "answer", "first"),
    [
        ("date", ["01/02/2024", "2024-05-06"], "month-first", datetime(2024, 1, 2)),
        ("date", ["01/02/2024", "13/02/2024", "02/13/2024"], "day-first", datetime(2024, 2, 1)),
        ("number", ["1,200", "7"], "comma", 1.2),
    ],
)
def test_an_ambiguity_is_asked(wanted, values, answer, first):
    with pytest.raises(AmbiguityError, match="could be"):
        cleaned(Convert(wanted), values)
    assert cleaned(Convert(wanted, answer), values)[0][0] == first


def test_the_likely_type():
    columns = [["$1", "x"], ["1/2/2024", "5", "3/4/2024"], ["yes", "no"], [1]]
    assert list(map(likely_type, columns)) == ["number", "date", "boolean", "text"]


@pytest.mark.parametrize(
    ("cleaner", "before", "after"),
    [
        (Trim(), ["\u00a0a  b\t\u200b", 1], ["a  b", 1]),
        (Trim(collapses=True), [" a \t b\nc "], ["a b\nc"]),
        (ChangeCase("title"), ["ÉMILE's 3rd mid-day"], ["Émile's 3rd Mid-Day"]),
        (
            ChangeCase("title"),
            ["o'neil's D’ARCY", "don't i'll o's"],
            ["O'Neil's D’Arcy", "Don't I'll O's"],
        ),
        (Replace("a.", r"$1\n"), ["a.ab A."], [r"$1\nab A."]),
        (Replace("\\E [é\\", "-", matches_case=False), ["\\e [É\\!"], ["-!"]),
        (Replace("ny", "NY", is_whole=True), ["ny", "any"], ["NY", "any"]),
        (Replace(r"(\w+), (\w+)", "$2 $1$$", is_pattern=True), ["Doe, Jo"], ["Jo Doe$"]),
        (Split(";"), ["a; b;", 3], [["a", "b"], 3]),
        (Fill(0), [None, " ", False, [None, 1]], [0, 0, False, [0, 1]]),
        (Fill(0, fills_null=False, fills_empty=False), [None, ""], [None, ""]),
    ],
)
def test_text(cleaner, before, after):
    assert same(cleaned(cleaner, before)[0], after)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Replace("(", "", is_pattern=True),
        lambda: Replace("a", "$1", is_pattern=True),
        lambda: Split(",", ("a", "a")),
        lambda: names_needed(("a",), Split(",", ("a",))),
        lambda: names_needed(("_id", "a"), Trim()),
    ],
)
def test_a_bad_choice_is_refused(make):
    with pytest.raises(Error):
        make()


@pytest.mark.parametrize("name", ["n", "Order No.", "$cost", "a.b", "0", ""])
@pytest.mark.parametrize("times", [1, 20])
def test_any_name_at_any_depth(target, name, times):
    def document(value):
        return {name: value, "o": {"z": "1", name: value}, "list": [{name: [value]}, {}, 5]}

    fill(target, [document("1"), document("$x"), {}] * times)
    for column in ((name,), ("o", name), ("list", name)):
        plan = planned(target, column, Convert("number"))
        assert (plan.changed.count, plan.failed.count) == (times, times)
        assert write_plan(target, plan) == WriteCounts(times, 0)
    assert same(stored(target), [document(1), document("$x"), {}] * times)


@pytest.mark.parametrize("more", [1, 40])
def test_only_matches_that_have_not_changed_meanwhile_are_written(target, more):
    fill(target, [{"v": " a", "n": n} for n in range(4 + more)])
    plan = planned(target, ("v",), Trim(), {"n": {"$ne": 3}})
    updates = [{"$set": {"v": [" a"]}}, {"$unset": {"v": 1}}, {"$set": {"n": 9}}]
    target.command("update", updates=[{"q": {"_id": n}, "u": u} for n, u in enumerate(updates)])
    assert write_plan(target, plan) == WriteCounts(1 + more, 2)
    assert [each.get("v") for each in stored(target)] == [[" a"], None, "a", " a", *["a"] * more]


def test_each_of_many_distinct_values_gets_its_own_result(target):
    fill(target, [{"a": n, "v": f" ${n}", "z": n} for n in range(300)])
    plan = planned(target, ("v",), Trim())
    target.command("update", updates=[{"q": {"_id": 7}, "u": {"$set": {"v": " $8"}}}])
    assert write_plan(target, plan) == WriteCounts(299, 1)
    wanted = [[("a", n), ("v", " $8" if n == 7 else f"${n}"), ("z", n)] for n in range(300)]
    assert [list(each.items()) for each in stored(target)] == wanted


@pytest.mark.parametrize("target", ["server"], indirect=True)
def test_a_collation_hides_no_change(target):
    target.command("create", collation={"locale": "en", "strength": 1})
    fill(target, [{"v": "a "}, {"v": "a "}])
    plan = planned(target, ("v",), Trim())
    target.command("update", updates=[{"q": {"_id": 0}, "u": {"v": "A "}}])
    assert write_plan(target, plan) == WriteCounts(1, 1)
    assert stored(target) == [{"v": "A "}, {"v": "a"}]


def test_splitting_replaces_no_field(target):
    fill(target, [{"v": "a b c"}, {"v": "d"}, {"v": "e f", "y.": 1}, {"v": "g h"}])
    plan = planned(target, ("v",), Split(" ", ("x", "y.")))
    assert plan.failed.count == 1
    target.command("update", updates=[{"q": {"_id": 3}, "u": {"$set": {"x": None}}}])
    assert write_plan(target, plan) == WriteCounts(2, 1)
    assert stored(target) == [
        {"v": "a b c", "x": "a", "y.": "b c"},
        {"v": "d", "x": "d"},
        {"v": "e f", "y.": 1},
        {"v": "g h", "x": None},
    ]


def test_filling_makes_objects_but_replaces_no_value(target):
    fill(target, [{}, {"a": {"b": 1}}, {"a": 5}, {"a": [{}, {"b": None}]}])
    plan = planned(target, ("a", "b"), Fill("$x"))
    assert (plan.changed.count, plan.failed.count) == (3, 1)
    write_plan(target, plan)
    filled = {"b": "$x"}
    assert stored(target) == [{"a": filled}, {"a": {"b": 1}}, {"a": 5}, {"a": [filled, filled]}]


def test_each_document_gets_its_own_value(target):
    chance = random.Random(1)
    pool = [1, 1.0, Int64(1), Decimal128("1.00"), True, "1", float("nan"), -0.0, [1, 2], None]
    values = [chance.choice([*pool, chance.randrange(10**6)]) for _ in range(300)]
    ids = [chance.choice([n, f"${n}", {"k": n}, ObjectId()]) for n in range(300)]
    target.command(
        "insert", documents=[{"_id": i, "v": v} for i, v in zip(ids, values, strict=True)]
    )
    assert write_plan(target, planned(target, ("v",), Convert("text"))).skipped == 0
    assert same([each["v"] for each in stored(target)], cleaned(Convert("text"), values)[0])


def test_stop_ends_the_writing(target, monkeypatch):
    monkeypatch.setattr("mapfold.core.cleaning.writing._COMMAND_DOCUMENTS", 2)
    fill(target, [{"v": " a"}] * 5)
    watch = Watch(lambda stage, done, total: done and watch.cancel())
    with pytest.raises(Error, match="stopped"):
        write_plan(replace(target, watch=watch), planned(target, ("v",), Trim()))
    assert [each["v"] for each in stored(target)] == ["a", "a", " a", " a", " a"]


def test_too_many_matches_are_refused(target, monkeypatch):
    monkeypatch.setattr(reading, "MOST_DOCUMENTS", 1)
    fill(target, [{}, {}])
    with pytest.raises(Error, match="Narrow the query"):
        planned(target, ("v",), Trim())
