"""How soon the command line ends, the window is usable and a warm job answers, on the samples.

python -m tests.benchmarks.startup [--runs 7]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mapfold.core.workspace import Workspace
from mapfold.gui.samples import FIRST_JOB, add_samples
from mapfold.gui.session.drafts import Drafts
from mapfold.gui.tabs.script.draft import ScriptDraft
from mapfold.gui.theme import RESOURCES
from tests.jobs.scripts import job_in

WARM_RUNS = 50


def time_command(path):
    """From the start of the process to its end."""
    job = RESOURCES / "samples" / "students_per_class.js"
    began = time.perf_counter()
    command = [sys.executable, "-m", "mapfold", "run", path, job]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began


def time_window(path):
    """From the start of the process until it has painted the browser and the restored job."""
    folder = str(path.parent)
    quiet = {"QT_QPA_PLATFORM": "offscreen", "QT_LOGGING_RULES": "default.warning=false"}
    environment = {**quiet, **os.environ, "XDG_CONFIG_HOME": folder}
    command = [sys.executable, "-m", "tests.benchmarks.launch", path]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as child:
        said, took = child.stdout.readline(), time.perf_counter() - began
    if said != "painted\n":
        sys.exit("the window did not show the job")
    return took


def time_job(database, command):
    began = time.perf_counter()
    database.command(command)
    return time.perf_counter() - began


def report(name, goal, seconds):
    median, worst = statistics.median(seconds) * 1000, max(seconds) * 1000
    print(f"{name:14}{median:8.1f}{worst:8.1f}{goal:8}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=7)
    runs = range(parser.parse_args().runs)
    print(f"{'ms':14}{'median':>8}{'worst':>8}{'goal':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "samples.mapfold")
        with Workspace(path) as workspace:
            add_samples(workspace)
            jobs = workspace.jobs.all()
            command = job_in(jobs["Students per class"].text).command()
            times = [time_job(workspace.database, command) for _ in range(1 + WARM_RUNS)]
        report("warm job", 20, times[1:])
        report("mapfold run", 500, [time_command(path) for _ in runs])
        drafts, job = Drafts(path), jobs[FIRST_JOB]
        drafts.write([ScriptDraft(True, FIRST_JOB, job.id, name=FIRST_JOB)])
        drafts.close()
        report("window", 1000, [time_window(path) for _ in runs])


if __name__ == "__main__":
    main()
