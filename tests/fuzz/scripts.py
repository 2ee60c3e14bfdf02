"""Any text has an outline, and a job must give the same command once it is written out again."""

from pathlib import Path

from mapfold import Error
from mapfold.core.javascript.input_text import is_complete
from mapfold.core.javascript.script.logins import without_passwords
from mapfold.core.javascript.script.outline import Outline
from mapfold.core.javascript.script.renaming import with_renamed_collection
from mapfold.core.javascript.script.writing import script_of_command
from mapfold.core.javascript.source import function_node
from mapfold.core.javascript.syntax import code_of
from mapfold.core.jobs.evaluation import evaluate
from mapfold.core.jobs.script import Script
from mapfold.core.namespace import Namespace
from mapfold.core.shell.steps import steps
from mapfold.core.watch import Watch
from tests.fuzz import literals
from tests.fuzz.mutation import mutated
from tests.jobs.scripts import Unreachable, job_in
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
    is_complete(text)
    list(steps(text, is_script=False))
    outline = Outline(text)
    assert all(band.first_line <= band.last_line for band in outline.bands)
    assert all(outline.collection(call).line for call in outline.calls)
    assert all(each.is_literal for each in outline.parameters.values())
    without_passwords(text)
    with_renamed_collection(outline, Namespace("test", "c"), Namespace("test", "d"), "")
    found = evaluate(Unreachable(), Script(text), Watch(), may_read=False)
    try:
        job = found.complete()[-1].job
        command = job.command()
    except Error:
        return "refused"
    functions = filter(None, (job.map, job.reduce, job.finalize))
    if not all((node := function_node(each)) and code_of(node) == each for each in functions):
        return "read"  # A function that was a string is respelled.
    saved = script_of_command(command, "test")
    again = job_in(saved).command()
    assert again.keys() == command.keys(), saved
    assert all(as_bson(again[name]) == as_bson(command[name]) for name in command), saved
    return "read"
