"""Debugging a script on a database, as the window does."""

from mapfold.core.insight.debugger.breakpoints import Breakpoint
from mapfold.core.insight.debugger.debuggee import Debuggee, StageCall
from mapfold.core.insight.debugger.recording import Recording
from mapfold.core.javascript.source import SourcePlace
from mapfold.core.jobs.evaluation import evaluate
from mapfold.core.jobs.script import Script
from mapfold.core.watch import Watch

WATCH = Watch()
SUM = "function (key, values) { return Array.sum(values); }"


def debuggee(db, text, **script):
    [step] = evaluate(db, Script(text, **script), WATCH).complete()
    return Debuggee(db, step.job, WATCH, step.start_of)


def mapping(db, body, documents=({"_id": 1},), options="{}", reduce=SUM):
    """The body starts on line 2."""
    db.command({"insert": "c", "documents": list(documents)})
    return debuggee(db, f"db.c.mapReduce(function () {{\n{body}\n}}, {reduce}, {options});")


def recorded(db, body, documents=({"_id": 1},), options="{}"):
    """The last document's call."""
    return Recording(
        mapping(db, body, documents, options), StageCall("map", documents[-1]["_id"]), WATCH
    )


def at(line, condition="", file=""):
    return Breakpoint(SourcePlace(line, file), condition)


def lines(recording):
    return [recording.point(moment).place.line for moment in range(len(recording))]


def shown(recording, moment, level=0):
    return {each.name: each.value.brief(200) for each in recording.variables(moment, WATCH, level)}
