import json
import re
from pathlib import Path

import pytest

JOB = """// Revenue by region
db.orders.mapReduce(
    function () { %s; emit(this.region, this.total); },
    function (region, totals) { return Array.sum(totals); },
    { out: %s }
);
"""
REVENUE = [{"_id": "North", "value": 40}, {"_id": "South", "value": 2.5}]


def job(statement="", out="{inline: 1}"):
    Path("job.js").write_text(JOB % (statement, out))
    return "job.js"


def rows(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.parametrize("out", ["{inline: 1}", "'sums'", "{merge: 'sums', db: 'reports'}"])
def test_run_prints_rows_on_stdout_and_the_rest_on_stderr(mapfold, out):
    status, stdout, stderr = mapfold("run", "shop.mapfold", job("print('saw', this._id)", out))
    assert (status, rows(stdout)) == (0, REVENUE)
    assert stderr.startswith("saw 1\nsaw 2\nsaw 3\n3 input, 3 emitted, 2 reduced, 2 output in ")


def test_run_writes_the_format_that_the_suffix_names(mapfold):
    assert mapfold("run", "shop.mapfold", job(), "-o", "revenue.csv")[:2] == (0, "")
    assert Path("revenue.csv").read_text("utf-8-sig") == "_id,value\nNorth,40\nSouth,2.5\n"


def test_a_failing_job_names_its_line_in_the_file(mapfold):
    status, stdout, stderr = mapfold("run", "shop.mapfold", job("this.absent.field"))
    assert (status, stdout) == (1, "")
    assert "line 3" in stderr


def test_a_bad_output_file_is_refused_before_the_job_runs(mapfold):
    assert mapfold("run", "shop.mapfold", job(out="'sums'"), "-o", "sums.pdf").status == 1
    assert "no collection sums" in mapfold("export", "shop.mapfold", "sums").err


def test_export_takes_a_query(mapfold):
    outcome = mapfold("export", "shop.mapfold", "orders", "--query", "{region: /^S/}")
    assert outcome == (0, '{"_id":2,"region":"South","total":2.5}\n', "")


def test_export_takes_fields_headings_and_a_way_with_arrays(mapfold):
    Path("places.json").write_text('{"_id": 1, "a,b": 2, "tags": ["x", "y"]}')
    mapfold("import", "shop.mapfold", "places.json")

    def export(*options):
        return mapfold("export", "shop.mapfold", "places", "--format", *options)

    joined = export("csv", "--fields", 'tags=Tags,"a,b"', "--arrays", "joined", "--join-with", "+")
    assert joined.out.splitlines() == ['Tags,"a,b"', "x+y,2"]
    unwound = export("table", "--unwind", "tags", "--omit", "_id", "--omit", '"a,b"')
    assert unwound.out.split() == ["tags", "----", "x", "y"]
    assert "--arrays is for csv" in export("json", "--arrays", "joined").err
    assert "goes with --arrays joined" in export("csv", "--join-with", "+").err


def test_run_takes_the_same_options(mapfold):
    Path("south.js").write_text("db.orders.find({region: 'South'})")
    outcome = mapfold("run", "shop.mapfold", "south.js", "--fields", "total=Sum")
    assert outcome.out == '{"Sum":2.5}\n'


def test_a_table_lines_up_and_shows_control_characters(mapfold):
    documents = [{"_id": 1, "at": {"city": "東京"}, "tags": [1, 2]}, {"_id": 20, "tags": "\x1b[2J"}]
    Path("places.json").write_text(json.dumps(documents))
    mapfold("import", "shop.mapfold", "places.json")
    assert mapfold("export", "shop.mapfold", "places", "--format", "table").out.splitlines() == [
        "_id  at.city  tags",
        "---  -------  -------",
        "  1  東京     [1, 2]",
        " 20           \\x1b[2J",
    ]


@pytest.mark.parametrize("format", ["table", "csv"])
def test_a_column_that_starts_empty_keeps_its_place(mapfold, format):
    Path("gaps.csv").write_text("_id,a,b\n1,,3\n2,2,3\n")
    mapfold("import", "shop.mapfold", "gaps.csv")
    header = mapfold("export", "shop.mapfold", "gaps", "--format", format).out.splitlines()[0]
    assert header.replace(",", " ").split()[1:] == ["a", "b"]


def test_db_picks_the_database(mapfold):
    Path("other.csv").write_text("region,total\nEast,7\n")
    mapfold("import", "shop.mapfold", "--db", "other", "other.csv", "--collection", "orders")
    outcome = mapfold("run", "shop.mapfold", job(out="'sums'"), "--db", "other")
    assert rows(outcome.out) == [{"_id": "East", "value": 7}]
    assert rows(mapfold("export", "shop.mapfold", "sums", "--db", "other").out) == rows(outcome.out)


def test_drop_keeps_every_file_of_one_import(mapfold):
    Path("a.csv").write_text("_id\n7\n")
    Path("b.jsonl").write_text('{"_id": 8}')
    outcome = mapfold("import", "shop.mapfold", "a.csv", "b.jsonl", "-c", "orders", "--drop")
    assert outcome == (0, "", "imported 2 documents into orders (1 column: _id as number)\n")
    assert rows(mapfold("export", "shop.mapfold", "orders").out) == [{"_id": 7}, {"_id": 8}]


def test_import_options_reach_the_reader(mapfold):
    text = "title\n_id\ttown\tsum\tday\tn\n1\tТверь\t1.234\t01/02/2024\t?\nend\n"  # noqa: RUF001
    Path("odd.json").write_text(text, "cp1251")
    options = (
        "--format csv --encoding cp1251 --separator tab --header-row 2 --footer-rows 1 --all-text "
        "--type sum=number --type day=date --type n=number --decimal comma --date-order day-first "
        "--missing ? --on-duplicate skip"
    )
    assert mapfold("import", "shop.mapfold", "odd.json", *options.split()).status == 0
    assert rows(mapfold("export", "shop.mapfold", "odd").out) == [
        {"_id": "1", "town": "Тверь", "sum": 1234, "day": {"$date": "2024-02-01T00:00:00Z"}}
    ]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("export new.mapfold orders", 1, "there is no workspace new.mapfold"),
        ("run new.mapfold job.js", 1, "there is no workspace new.mapfold"),
        ("import new.mapfold absent.csv", 1, "there is no file absent.csv"),
        ("import orders.csv orders.csv", 1, "orders.csv"),
        ("import shop.mapfold orders.csv", 1, "line 2: the _id 1 is already in orders"),
        ("export shop.mapfold order", 1, "this database has orders"),
        ("export shop.mapfold orders --query {a:", 1, "--query: "),
        ("run shop.mapfold absent.js", 1, "absent.js"),
        ("import shop.mapfold orders.csv --type total", 2, "FIELD=TYPE"),
        ("export shop.mapfold", 2, "COLLECTION"),
        ("imprt", 2, "invalid choice"),
    ],
)
def test_a_mistake_gets_a_message_and_creates_nothing(mapfold, line, status, message):
    outcome = mapfold(*line.split())
    assert (outcome.status, outcome.out) == (status, "")
    assert message in outcome.err
    assert not Path("new.mapfold").exists()


def test_version(mapfold):
    assert re.fullmatch(r"mapfold \d+\.\d+\S*\n", mapfold("--version").out)


def test_population_by_state(mapfold, shared):
    mapfold("import", "shop.mapfold", shared / "data" / "zips.json.gz")
    found = rows(mapfold("run", "shop.mapfold", shared / "jobs" / "population_by_state.js").out)
    expected = rows((shared / "jobs" / "population_by_state.expected.jsonl").read_text())
    assert [{"state": row["_id"], "population": row["value"]} for row in found] == expected


def test_a_table_lines_up_wide_and_joined_characters(mapfold):
    names = ["名前", "e\u0301", "👩\u200d🔬", "❤\ufe0f"]
    Path("names.csv").write_text("\n".join(["_id,n", *(f"{name},1" for name in names)]), "utf-8")
    mapfold("import", "shop.mapfold", "names.csv")
    lines = mapfold("export", "shop.mapfold", "names", "--format", "table").out.splitlines()
    assert [line.count(" ") for line in lines[2:]] == [2, 5, 4, 4]


@pytest.mark.parametrize("name", ["folder.json", "absent/rows.json", "shop.mapfold"])
def test_a_file_that_cannot_be_written_is_found_before_the_run(mapfold, name):
    Path("folder.json").mkdir()
    script = job(out="{reduce: 'sums'}")
    assert mapfold("run", "shop.mapfold", script, "-o", name, "--format", "json").status == 1
    assert "there is no collection sums" in mapfold("export", "shop.mapfold", "sums").err


def test_a_failure_after_out_has_landed_says_so(mapfold):
    script = job("emit(this._id, {'a.b': 1, a: {b: 2}})", "{reduce: 'sums'}")
    status, _, stderr = mapfold("run", "shop.mapfold", script, "-o", "rows.csv")
    assert status == 1
    assert "The job did run, and its rows are in sums" in stderr
    assert len(rows(mapfold("export", "shop.mapfold", "sums").out)) == 5
