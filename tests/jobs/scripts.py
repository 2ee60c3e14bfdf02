"""Running and evaluating scripts in tests."""

from mapfold.core.database import Database
from mapfold.core.jobs.evaluation import evaluate
from mapfold.core.jobs.files import ScriptFile
from mapfold.core.jobs.running import JobRun
from mapfold.core.jobs.script import Script
from mapfold.core.watch import Watch

MAP = "function () { emit(this.region, this.total); }"
REDUCE = "function (key, values) { return Array.sum(values); }"
DEFINED = f"var map = {MAP};\nvar reduce = {REDUCE};\n"
CALL = "db.orders.mapReduce(map, reduce, {out: {inline: 1}});\n"
ORDERS = [
    {"_id": n, "region": region, "day": n % 3 + 1, "total": total, "paid": n != 2}
    for n, (region, total) in enumerate(zip("NSNEN", (10, 2.5, 30, 7, 4), strict=True))
]
TOTALS = [{"_id": "E", "value": 7}, {"_id": "N", "value": 44}, {"_id": "S", "value": 2.5}]


class Unreachable(Database):
    def command(self, command, watch=None):
        raise AssertionError(f"{command} was sent")

    def close(self):
        pass


def job_in(text):
    """The one step of a script that reads no data."""
    [step] = evaluate(Unreachable(), Script(text), Watch(), seconds=60, may_read=False).complete()
    return step.job


def job_in_file(path):
    return job_in(ScriptFile.read(path).text)


def run(workspace, script, *, whole=True, author="a"):
    """The recorded run, with each step's result in `results` and the last one's `rows`."""
    script = Script(script, workspace.path.parent) if type(script) is str else script
    job_run = JobRun(script, "job", author, workspace.history)
    job_run.results, job_run.rows = [], None

    def note(result):
        job_run.results.append(result)
        job_run.rows = list(result.outcome.rows.documents(None, Watch()))

    job_run.on_result = note
    try:
        job_run.execute(workspace.database, Watch(), whole=whole)
    finally:
        job_run.record()
    return job_run


def contents(database):
    """Every collection's documents, by its full name."""

    def read(name, command):
        return list(database.rows(database.command({**command, "$db": name})))

    names = (each["name"] for each in database.command({"listDatabases": 1})["databases"])
    return {
        f"{name}.{each['name']}": read(name, {"find": each["name"], "sort": {"_id": 1}})
        for name in names
        for each in read(name, {"listCollections": 1})
        if not each["name"].startswith("system.")
    }
