"""The script that a command's arguments name: a file, or a job that the workspace holds."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from typing import NamedTuple

from mapfold.cli.status import Status
from mapfold.core.commands.local import LocalDatabase
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import shell_text
from mapfold.core.javascript.script.editing import parameter_value
from mapfold.core.javascript.script.outline import outline_of
from mapfold.core.jobs.evaluation import evaluate
from mapfold.core.jobs.files import ScriptFile
from mapfold.core.jobs.library import JobLibrary, author_of_file
from mapfold.core.jobs.pipelines.job import PipelineJob
from mapfold.core.jobs.script import Script, Step
from mapfold.core.values.types import type_name
from mapfold.core.watch import Watch

_EVALUATION_SECONDS = 30
_NUMBERS = {"int", "long", "double", "decimal"}


class ChosenJob(NamedTuple):
    script: Script
    name: str
    author: str


def chosen_job(database: Database, arguments: Namespace, status: Status) -> ChosenJob:
    if path := arguments.script:
        script = Script(ScriptFile.read(path).text, path.parent)
        name, author = path.name, author_of_file(path)
    elif isinstance(database, LocalDatabase):
        library = JobLibrary(database.file)
        saved = library.named(arguments.job)
        script, name, author = library.script(saved), saved.name, saved.id
    else:
        raise Error(ErrorCode.BadValue, "a saved job is in a workspace file, not on a server")
    if script.connection:
        advice = "save it as a file, and run that on the server's URI"
        raise Error(ErrorCode.BadValue, f"{name} runs on {script.connection}; {advice}")
    parameters = parameters_in(arguments)
    script = replace(script, parameters=parameters, database=arguments.db or script.database)
    warn_of_changed_types(script, status)
    return ChosenJob(script, name, author)


def steps_of(database: Database, script: Script, watch: Watch) -> list[Step]:
    """Its map/reduce steps. A pipeline or a query is refused."""
    steps = evaluate(database, script, watch, seconds=_EVALUATION_SECONDS).complete()
    if isinstance(job := steps[-1].job, PipelineJob):
        message = f"the script ends with {job.verb}, without calling db.COLLECTION.mapReduce(…)"
        raise Error(ErrorCode.BadValue, message)
    return steps


def parameters_in(arguments: Namespace) -> dict[str, str]:
    """As shell literals. Unlike the window's fields, `--set` reads nothing else but as text."""
    return {name: shell_text(parameter_value(typed)) for name, typed in arguments.parameters}


def warn_of_changed_types(script: Script, status: Status) -> None:
    """Text where a date was matches no document, and nothing else would say why."""
    for name, written in outline_of(script.text).parameters.items():
        if name in script.parameters and written.value is not None:
            old, new = map(type_name, (written.value, script.value_of(name)))
            if old != new and not {old, new} <= _NUMBERS:
                status.say(f"warning: {name} is now of type {new}; the script has {written.text}")
