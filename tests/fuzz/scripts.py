"""A script that is read as a job must give the same command once it is saved and read again."""

from pathlib import Path

from mapfold import Error
from mapfold.core.javascript.input_text import is_complete
from mapfold.core.mapreduce.script.reading import looks_like_script, read_script
from mapfold.core.mapreduce.script.writing import write_script
from mapfold.core.shell.steps import steps
from tests.fuzz import literals
from tests.fuzz.mutation import mutated
from tests.strategies import as_bson

CORPUS = sorted((Path(__file__).parents[1] / "translate" / "corpus").glob("*.js"))
FUNCTIONS = ["m", "function () { emit(1, n); }", "(k, v) => v[0]", "'emit(1, 1)'", "(/* a */ m)"]
STARTS = ["", "use shop\n", "// é\n", "const [a, b] = [1, 2], {c} = {};", "var q; q = {};"]
OPTIONS = ["query", "sort", "scope", "limit", "out", "finalize", "verbose", "runOn"]
PIECES = [*literals.PIECES, "db", "var ", "function ", "=>", "é", "\ud800", ".mapReduce", "use "]


def generate(chance):
    if chance.random() < 0.3:
        return mutated(chance, chance.choice(CORPUS).read_text("utf-8"), PIECES)
    map, reduce = chance.choices(FUNCTIONS, k=2)
    options = ", ".join(
        f"{name}: " + chance.choice(["{a: %s}", "{a: %s}", "%s"]) % literals.literal(chance, 1)
        for name in chance.sample(OPTIONS, chance.randrange(3))
    )
    calls = [
        f"db.c.mapReduce({map}, {reduce}, {{{options}}})",
        f"db.runCommand({{mapreduce: 'c', map: {map}, reduce: {reduce}, {options}}})",
    ]
    start = chance.choice(STARTS) + "var n = 2;\nfunction m() { emit(this.a, n); }\n"
    return mutated(chance, start + chance.choice(calls), PIECES)


def judge(text):
    looks_like_script(text)
    is_complete(text)
    list(steps(text, is_script=False))
    try:
        job = read_script(text).job
        command, saved = job.command(), write_script(job)
    except Error:
        return "refused"
    again = read_script(saved).job.command()
    if as_bson(job.command()) != as_bson(command):  # Such as `new ObjectId()`.
        return "read"
    assert again.keys() == command.keys(), saved
    assert all(as_bson(again[name]) == as_bson(command[name]) for name in command), saved
    return "read"
