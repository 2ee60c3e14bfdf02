"""A run of a script: where it stops, what its errors name, and what it warns of."""

import pytest

from mapfold import Error
from mapfold.core.javascript.script.logins import without_passwords
from mapfold.core.javascript.source import SourcePlace
from mapfold.core.jobs.evaluation import evaluate
from mapfold.core.jobs.running import JobRun
from mapfold.core.jobs.script import Script
from mapfold.core.watch import Watch
from tests.jobs.scripts import CALL, DEFINED, ORDERS, REDUCE, TOTALS, contents, run

STEP, DROP = CALL.strip(), "db.orders.drop();"
INTO = "db.orders.mapReduce(map, reduce, {out: {%s: 'totals'}});\n"


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("if (false) STEP else { STEP DROP }", 1),
        ("STEP\nif (false) { STEP }\nDROP", 1),
        ("for (var i = 0; i < 2; i++) STEP STEP DROP", 3),
        ("try { STEP } finally { DROP }", 1),
        ("function f() { try { for (i of [1, 2]) STEP\n print(1) } catch (e) { DROP } }\nf()", 2),
        ("function f(n) { STEP\n if (n) f(n - 1) }\nf(2);\nDROP", 3),
        ("function f() { g();\n DROP\n function g() { STEP } }\nf()", 1),
        ("function f() { STEP }\n[1, 2].forEach(f);\nDROP", 2),
        ("function f() { STEP\n DROP }\nvar g = f;\ng()", 1),
        ("function f() { return () => { STEP } }\nvar g = f();\ng();\nDROP", 1),
        ("var all = [function () { STEP }];\nall[0]();\nDROP", 1),
        ("function J() {}\nJ.prototype.go = function () { STEP };\nnew J().go();\nDROP", 1),
        ("db.orders['map' + 'Reduce'](map, reduce, 'x');\ndb.x.findOne().value;\nDROP", 1),
        ("(function () { STEP\n DROP }).call(this)", 1),
        ("if (later === undefined) STEP\nvar later = 1;\nDROP", 1),
        ("async function f() { await 0;\n STEP }\nf();\nSTEP", 2),
        ("async function f() { await 0;\n STEP\n DROP }\n(function () { f();\n print(1) })()", 1),
        ("(async () => { await 0;\n STEP })();\nSTEP", 2),
        ("Promise.resolve().then(() => { STEP\n DROP }).then(() => { DROP })", 1),
        ("function f() { for (i of [1, 2]) setTimeout(() => { STEP });\n print(1) }\nf()", 2),
        ("function f() { [1, 2].forEach(async () => { await 0;\n STEP });\n print(1) }\nf()", 2),
        ("setTimeout(() => { STEP });\nSTEP", 2),
        ("Promise.resolve().then(() => { STEP });\nDROP", 1),
    ],
)
def test_every_step_runs_and_nothing_after_the_last(workspace, text, steps):
    done = run(workspace, DEFINED + text.replace("STEP", STEP).replace("DROP", DROP), whole=False)
    assert (len(done.results), done.rows) == (steps, TOTALS)
    assert contents(workspace.database)["test.orders"] == ORDERS


@pytest.mark.parametrize(
    "text", ["function f() { STEP }\ndb.x.insert({a: f()})", "(async () => { STEP })().then(WRITE)"]
)
def test_a_whole_run_finishes_the_statement_of_the_last_step(workspace, text):
    run(workspace, DEFINED + text.replace("STEP", STEP).replace("WRITE", "() => db.x.insert({})"))
    assert len(contents(workspace.database)["test.x"]) == 1


@pytest.mark.parametrize("whole", [True, False])
def test_a_script_without_a_step_writes_nothing(workspace, whole):
    with pytest.raises(Error, match="without calling"):
        run(workspace, DROP, whole=whole)
    assert contents(workspace.database) == {"test.orders": ORDERS}


def test_a_failed_step_ends_the_script_whatever_it_catches(workspace):
    with pytest.raises(Error, match="cannot read") as caught:
        run(workspace, f"{DEFINED}{CALL}map = 'this.a.b';\ntry {{ {STEP} }} catch (e) {{}}\n{DROP}")
    assert (caught.value.details["step"], caught.value.details["place"]) == (1, SourcePlace(4))
    assert contents(workspace.database) == {"test.orders": ORDERS}


def test_quitting_with_a_status_fails_the_run(workspace):
    with pytest.raises(Error, match=r"quit\(3\)"):
        run(workspace, f"{DEFINED}try {{ quit(3) }} catch (e) {{ {DROP} }}\n{CALL}")
    assert contents(workspace.database) == {"test.orders": ORDERS}


LIBRARY = """// Shared.
function price(order) {
  return order.price.net;
}
function badMap() {
  emit(1, this.a.b);
}
function setUp() {
  nothing();
}
function step(map) {
  db.orders.mapReduce(map, reduce, 'x');
}
"""


@pytest.mark.parametrize(
    ("code", "place", "words"),
    [
        ("map = function () {\n this.a.b };\nSTEP", (5,), "map, line 5: cannot read"),
        ("reduce = `function (k, v) {\n v.a.b }`;\nSTEP", (5,), "reduce, line 5: "),
        ("map = badMap;\nSTEP", (6, "lib.js"), "map, lib.js line 6: "),
        ("step(function () {\n this.a.b })", (5,), "map, line 5: "),
        ("map = function () { price(this) };\nSCOPED", (3, "lib.js"), "(in price, lib.js line 3)"),
        (
            "price = function (x) {\n x.a.b };\nmap = function () { price(this) };\nSCOPED",
            (5,),
            "map, line 6: cannot read property 'b' of undefined (in price, line 5)",
        ),
        ("\nsetUp();\nSTEP", (5,), "script, line 5: nothing is not defined (in lib.js, line 9)"),
        ("function f() {\n null.a }\nf();\nSTEP", (5,), "script, line 5: "),
        ("\nload('broken.js');\nSTEP", (5,), "(in broken.js, line 2)"),
        ("\nload('absent.js');\nSTEP", (5,), "there is no file absent.js"),
        ("\ndb.orders.mapReduce(map, reduce, {query: {$bad: 1}})", (5,), "$bad"),
    ],
)
def test_an_error_names_the_true_line(workspace, tmp_path, code, place, words):
    (tmp_path / "lib.js").write_text(LIBRARY, newline="\r\n")
    (tmp_path / "broken.js").write_text("var a;\nvar = ;\n")
    code = code.replace("STEP", STEP).replace(
        "SCOPED", STEP.replace("{out", "{scope: {price}, out")
    )
    with pytest.raises(Error) as caught:
        run(workspace, f"{DEFINED}load('lib.js');\n{code}")
    assert words in caught.value.message
    assert caught.value.details["place"] == SourcePlace(*place)


def test_a_step_in_a_loaded_file_is_not_taken_for_the_call_around_it(workspace, tmp_path):
    (tmp_path / "lib.js").write_text("function n() { return db.orders.mapReduce(map, reduce).ok }")
    call = CALL.replace("{out", "{limit: n(), out")
    done = run(workspace, f"{DEFINED}load('lib.js');\n{call}", whole=False)
    assert done.rows == [{"_id": "N", "value": 10}]


def test_a_place_leads_back_to_its_function(workspace):
    text = f"//\nvar map = function () {{\n emit(1, 1);\n}};\nvar reduce = {REDUCE};\n{CALL}"
    [step] = evaluate(workspace.database, Script(text), Watch()).complete()
    found = [step.function_line(SourcePlace(line)) for line in (1, 3, 5, 6)]
    assert found == [None, ("map", 2), ("reduce", 1), None]


def test_parameters_apply_and_are_recorded(workspace):
    text = f"var LEAST = 0;\n{DEFINED}" + CALL.replace("{out", "{query: {total: {$gt: LEAST}}, out")
    assert run(workspace, Script(text, parameters={"LEAST": "10"})).rows == [
        {"_id": "N", "value": 30}
    ]
    [entry] = workspace.history.latest("a")
    assert (entry.text, entry.parameters, entry.counts["input"]) == (text, {"LEAST": "10"}, 1)


def test_one_step_runs_alone(workspace):
    text = DEFINED + "db.x.insert({});\n" + INTO % "replace" + CALL.replace("{inline: 1}", "'y'")
    JobRun(Script(text), "job", "a", workspace.history).execute_step(workspace.database, Watch(), 1)
    assert contents(workspace.database) == {"test.orders": ORDERS, "test.y": TOTALS}


def verbs(done):
    return [result.warning and result.warning.verb for result in done.results]


def test_counting_twice_within_one_run_is_warned_of(workspace):
    assert verbs(run(workspace, DEFINED + INTO % "reduce" * 2)) == [None, "Reduce again"]


@pytest.mark.parametrize(
    "text",
    [
        INTO % "replace" + "db.totals.update({}, {$set: {seen: 1}});",
        "db.totals.drop();\n" + INTO % "reduce",
        "db.totals.remove({});\n" + INTO % "reduce",
        INTO % "replace" + INTO % "merge",
    ],
)
def test_a_script_is_not_warned_of_its_own_changes(workspace, text):
    assert not any(verb for _ in range(3) for verb in verbs(run(workspace, DEFINED + text)))


def test_a_warning_can_stop_the_run_before_its_step_writes(workspace):
    def refuse(warning):
        raise Error(11601, warning.finding)

    job_run = JobRun(
        Script(DEFINED + CALL.replace("{inline: 1}", "'orders'") + DROP), "", "a", workspace.history
    )
    job_run.on_warning = refuse
    with pytest.raises(Error, match="own input"):
        job_run.execute(workspace.database, Watch())
    assert contents(workspace.database) == {"test.orders": ORDERS}


@pytest.mark.parametrize(
    "login",
    [
        "db = connect('mongodb://ada:hunter2@localhost/test');",
        "var secret = 'hunter2';\ndb = connect('test', 'ada', secret);",
        "if (false) db.auth({user: 'ada', pwd: `hunter2`});",
    ],
)
def test_a_password_reaches_neither_the_history_nor_the_versions(workspace, login):
    text = f"{login}\n{DEFINED}{CALL}"
    run(workspace, text)
    workspace.jobs.note_version("a", text)
    for kept in (workspace.history.latest()[0].text, workspace.jobs.versions("a")[0].text):
        assert "hunter2" not in kept
        assert kept.endswith(DEFINED + CALL)


@pytest.mark.parametrize(
    "login",
    [
        "// Runs nightly: mongo -u ada -p hunter2 job.js",
        "/* Run with\n * mongosh mongodb://ada:hunter2@prod/shop job.js\n */",
        '// db.auth("ada", "hunter2");',
        'db["auth"]("ada", "hunter2");',
        'db.runCommand({createUser: "ada", pwd: "hunter2", roles: []});',
        'db.copyDatabase("a", "b", "prod", "ada", "hunter2");',
        'function logIn(word) { db.auth("ada", word); }\nlogIn("hunter2");',
        'db.auth("ada", "hunter2"',
        'var PASSWORD = "hunter2";\nload("login.js");',
        'var settings = {user: "ada", db: {pwd: "hunter2"}};\nload("login.js");',
        'var ADDRESS = "mongodb://ada:hunter2@prod/shop";\nload("login.js");',
        'var servers = [{host: "a", pwd: "hunter2"}];\nload("login.js");',
        'load("login.js");\nlogIn("ada", "hunter2");',
        'db.auth("ada", `hunter2${1}`);',
    ],
)
def test_a_password_in_a_comment_a_command_or_a_helper_reaches_no_version(workspace, login):
    start = '// Runs as: mongo shop job.js, once you connect to "prod"\nvar kept = "text";\n'
    workspace.jobs.note_version("a", start + login)
    kept = workspace.jobs.versions("a")[0].text
    assert "hunter2" not in kept
    assert kept.startswith(start)
    assert kept.count("\n") == (start + login).count("\n")


@pytest.mark.parametrize(
    "login",
    [
        'var PASSWORD = 271828;\nif (false) db.auth("ada", String(PASSWORD));',
        'var PASSWORD = 271828;\nif (false) load("login.js");',
        'var PASSWORD = null;\nif (false) load("login.js");',
        'var PASSWORD = "…";\nif (false) db.auth(...[PASSWORD]);',
    ],
)
def test_a_password_that_is_a_number_or_is_set_for_the_run_reaches_no_history(workspace, login):
    for parameters in ({}, {"PASSWORD": "271828"}):
        script = Script(f"{login}\n{DEFINED}{CALL}", parameters=parameters)
        run(workspace, script)
        kept = workspace.history.latest()[0]
        assert kept.text.endswith(DEFINED + CALL)
        assert "271828" not in f"{kept.text} {kept.parameters}"


def test_a_script_that_loads_keeps_its_other_values():
    text = 'var BY = "author", MAIL = "ada@example.org", pass = 2;\nload("a.js");\nauthors("x");'
    assert without_passwords(text) == text
