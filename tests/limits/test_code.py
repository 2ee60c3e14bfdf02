"""JavaScript and patterns that are too long, too deep or without end."""

import pytest

from mapfold import Error
from tests.limits import doors
from tests.wire.peer import MAP, REDUCE

BACKTRACKING = "^(a|aa)+$"
JOB = f".mapReduce({MAP}, {REDUCE}, {{out: {{inline: 1}}}})"
RECURSION = "(function again() { again(); })();"


def refusal(through, *call):
    with pytest.raises(Error) as caught:
        through(*call)
    return caught.value


@pytest.mark.parametrize(
    ("door", "letter"), [(doors.job, "x"), (doors.script, "é"), (doors.shell, "é")]
)
def test_code_over_sixteen_megabytes(through, door, letter):
    count = 2**24 // len(letter.encode())
    assert "16 MB" in str(refusal(through, door, f"emit(1, 1) // {letter * count}"))


def test_endless_emits(through):
    error = refusal(through, doors.job, "for (;;) emit(1, 1);")
    assert error.code == 146
    assert "10 million" in str(error)


@pytest.mark.parametrize("text", ["'x'", "'x'.repeat(1e6)"])
def test_stop_ends_endless_printing(through, text):
    code = f"for (;;) print({text});"
    assert refusal(through, doors.job, code, {}, 1).code == 11601
    assert refusal(through, doors.shell, code, 1).code == 11601


@pytest.mark.parametrize(
    ("door", "text"),
    [
        (doors.job, RECURSION),
        (doors.script, RECURSION),
        (doors.shell, RECURSION),
        (doors.query, f"$where: function () {{ {RECURSION} }}"),
    ],
    ids=["job", "script", "shell", "where"],
)
def test_endless_recursion(through, door, text):
    error = refusal(through, door, text)
    assert error.code == 139
    assert "stack" in str(error)


@pytest.mark.parametrize(
    "text",
    [
        f"text: /{BACKTRACKING}/",
        *(
            f"$expr: {{${name}: {{input: '$text', regex: /{BACKTRACKING}/}}}}"
            for name in ("regexMatch", "regexFindAll")
        ),
    ],
)
def test_a_catastrophic_pattern_in_a_query(through, text):
    assert refusal(through, doors.query, text).code == 51156


def test_the_time_limit_ends_many_slow_matches(through):
    """Each is well within the limit for one text."""
    slow = "a" * 24 + "!"
    every = {"$regexFindAll": {"input": slow * 20_000, "regex": "(a|aa)+$|!"}}
    command = {"aggregate": "c", "pipeline": [{"$set": {"a": every}}], "cursor": {}}
    assert refusal(through, doors.command, command | {"maxTimeMS": 100}).code == 50


def test_the_time_limit_ends_a_slow_pattern_in_a_filter(through):
    texts = [{"text": "a" * 24 + f"!{n}"} for n in range(2000)]
    through(doors.command, {"insert": "many", "documents": texts})
    count = {"count": "many", "query": {"text": {"$regex": BACKTRACKING}}, "maxTimeMS": 100}
    assert refusal(through, doors.command, count).code == 50


@pytest.mark.parametrize(
    "pattern",
    ["a{1000000000}", "((a{999}){999}){999}", "(" * 10_000 + ")" * 10_000, "a|" * 10**6],
    ids=["repeat", "repeats", "deep", "long"],
)
def test_a_pattern_too_large_to_compile(through, pattern):
    error = refusal(through, doors.query, f"text: /{pattern}/")
    assert error.code == 51091
    assert "too large" in str(error)
    assert len(str(error)) < 200


def test_a_catastrophic_pattern_in_javascript(through):
    code = f"print(1); /{BACKTRACKING}/.test('{doors.NEAR_MISS}');"
    assert refusal(through, doors.job, code, {"maxTimeMS": 200}).code == 50
    assert refusal(through, doors.job, code, {}, 1).code == 11601
    assert refusal(through, doors.shell, code, 1).code == 11601


DEEP = {
    "parentheses": lambda n: "emit(1, " + "(" * n + "1" + ")" * n + ");",
    "sum": lambda n: "emit(1, 1" + "+0" * n + ");",
    "members": lambda n: "emit(1, 1); if (this.b) this" + ".a" * n + ";",
    "conditions": lambda n: "if (1) " * n + "emit(1, 1);",
    "functions": lambda n: "emit(1, 1); var f = " + "a=>" * n + "1;",
}


@pytest.mark.parametrize(
    ("shape", "levels"), [*((shape, 450) for shape in DEEP), ("conditions", 100_000)]
)
@pytest.mark.parametrize("door", ["script", "shell", "insight"])
def test_deeply_nested_source_is_run_or_refused(through, door, shape, levels):
    map = f"function () {{ {DEEP[shape](levels)} }}"
    if door == "insight":
        assert "find_hints" in through(doors.insight, map)
        return
    text = "db.c" + JOB.replace(MAP, map)
    try:
        outcome = through(getattr(doors, door), text)
    except Error as error:
        outcome = error.message
    assert outcome
    assert type(outcome) is not str or "stack" in outcome or "nested too deeply" in outcome


def test_nested_statements_that_would_be_slow_to_compile_are_refused(through):
    error = refusal(through, doors.job, f"function () {{ {DEEP['conditions'](100_000)} }}")
    assert "nested too deeply" in error.message
    [row] = through(doors.job, f"function () {{ {DEEP['sum'](100_000)} }}")
    assert row["value"] == 1


def test_a_long_path_to_the_collection(through):
    path = "db" + ".getSiblingDB('test')" * 400
    assert through(doors.script, f"{path}.c{JOB}")["input"] == 1
