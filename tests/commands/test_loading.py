"""What a program loads when it starts, and does when it ends."""

import re
import subprocess
import sys
from pathlib import Path

from mapfold.core import commands
from mapfold.core.commands import request


def output_of(program, *arguments):
    words = [sys.executable, "-c", f"import mapfold, sys\n{program}", *arguments]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    return done.stdout + done.stderr


def test_every_module_with_a_handler_is_listed():
    files = Path(commands.__file__).parent.glob("*.py")
    found = {file.stem for file in files if re.search("(?m)^@command", file.read_text("utf-8"))}
    assert found == set(request._MODULES.split())


def test_a_find_does_not_load_map_reduce(tmp_path):
    program = """
with mapfold.open(sys.argv[1]) as db:
    db.command({"find": "c"})
print("mapfold.core.commands.mapreduce" in sys.modules)
"""
    assert output_of(program, tmp_path / "w.mapfold") == "False\n"


def test_a_program_may_end_with_a_cursor_open(tmp_path):
    program = """
db = mapfold.open(sys.argv[1])
db.command({"insert": "c", "documents": [{"_id": n} for n in range(5000)]})
mapfold.rows = db.fetch({"find": "c"}, None)  # A module holds it until Python is nearly gone.
print(next(mapfold.rows))
"""
    assert output_of(program, tmp_path / "w.mapfold") == "{'_id': 0}\n"
