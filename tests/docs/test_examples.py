import io
import re
import shlex
from pathlib import Path

import bson
import pytest

from mapfold.cli import main
from tests.docs.pages import blocks

ORDERS = """_id,region,status,total,items.0.sku,items.0.n
1,North,paid,10,tea,1
2,South,paid,2.5,cup,2
3,North,paid,25,tea,3
4,North,open,5,cup,1
"""
JOBS = {
    name: code
    for name, code in blocks("js").items()
    if re.search(r"\.(mapReduce|aggregate)\(", code)
}
PROGRAMS = {name: code for name, code in blocks("python").items() if "import mapfold" in code}
COMMANDS = [line for code in blocks("sh").values() for line in re.findall(r"(?m)^mapfold .*", code)]
# `serve` runs until it is stopped; tests/wire starts it.
SESSIONS = {name: code for name, code in blocks("console").items() if "mapfold serve" not in code}


def refuse_servers(example):
    assert not re.search(r"mongodb(\+srv)?://", example), "it would connect to somebody's server"


def run(line):
    refuse_servers(line)
    program, *arguments = shlex.split(re.sub(r" > \S+$", "", line))
    assert program == "mapfold"
    return main(arguments)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, capsys):
    """The workspace and the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    Path("orders.csv").write_text(ORDERS)
    for job in JOBS.values():
        if named := re.match(r"// (\w+\.js)\n", job):
            Path(named[1]).write_text(job)
    assert run("mapfold import shop.mapfold orders.csv") == 0
    capsys.readouterr()


@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_a_program_prints_what_its_comments_say(program, capsys):
    refuse_servers(program)
    exec(program, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"  # (.*)", program)


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_a_job_gives_a_number_for_each_of_two_keys(job, capsys):
    Path("job.js").write_text(job)
    assert run("mapfold run shop.mapfold job.js --format csv") == 0
    assert re.fullmatch(r"_id,value\s+(\w+,[\d.]+\s+){2}", capsys.readouterr().out)


@pytest.mark.parametrize("line", COMMANDS)
def test_a_command_line_succeeds(line):
    if " import " in line:
        assert run("mapfold export shop.mapfold orders -o customers.json.gz") == 0
        Path("orders.csv").write_text("Order No.,region,total,notes\n7,East,1,late\n")
        for year in (2024, 2025):
            Path(f"{year}.csv").write_text(f"region,year\nEast,{year}\n")
        Path("dump/shop").mkdir(parents=True)
        Path("dump/shop/stock.bson").write_bytes(bson.encode({"_id": "tea"}))
    assert run(line) == 0


@pytest.mark.parametrize("session", SESSIONS.values(), ids=SESSIONS)
def test_a_session_prints_what_it_shows(session, capsys, monkeypatch):
    refuse_servers(session)
    command, *lines = session.splitlines()
    typed = "".join(f"{line[2:]}\n" for line in lines if line.startswith("> "))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(typed.encode())))
    # The manual shows a terminal, where rows come as a table.
    run(command.removeprefix("$ ") + (" --format table" if " run " in command else ""))
    shown = "\n".join(line for line in lines if not line.startswith("> "))
    pattern = ".*".join(map(re.escape, shown.split("…")))
    printed = capsys.readouterr().out.rstrip()
    assert re.fullmatch(pattern, printed, re.DOTALL), printed
