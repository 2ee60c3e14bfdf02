"""Scripts in many styles give what the mongo shell gives."""

import json
from pathlib import Path

import pytest

from mapfold.core.jobs.evaluation import evaluate
from mapfold.core.jobs.script import Script
from mapfold.core.watch import Watch
from tests.jobs.scripts import ORDERS, contents, run

FOLDER = Path(__file__).with_name("styles")
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8"))


@pytest.fixture(params=sorted(path.stem for path in FOLDER.glob("*.js")))
def name(request):
    return request.param


@pytest.fixture
def script(name):
    return Script((FOLDER / f"{name}.js").read_text("utf-8"), FOLDER)


def test_the_whole_script_leaves_what_the_mongo_shell_leaves(workspace, name, script):
    assert run(workspace, script).rows == EXPECTED[name]["rows"]
    assert contents(workspace.database) == EXPECTED[name]["collections"]


def test_a_run_stops_after_the_last_step_and_names_the_rest(workspace, name, script):
    evaluate(workspace.database, script, Watch())
    assert contents(workspace.database) == {"test.orders": ORDERS}
    done = run(workspace, script, whole=False)
    lines = enumerate(script.text.splitlines(), 1)
    assert done.lines_left == [number for number, line in lines if line.endswith("// left")]
    assert done.rows == EXPECTED[name]["rows"]
    after = contents(workspace.database)
    assert (len(after["test.orders"]), after.get("test.log")) == (len(ORDERS), None)
