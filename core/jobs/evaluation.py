"""Finding a script's steps without writing: for opening, previewing, checking and translating."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from tree_sitter import Node

from mapfold.core.command_effects import MAP_REDUCE, READS, may_write
from mapfold.core.database import Database, DatabaseView
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.script.ending import Ending, ending_of, traced_ending
from mapfold.core.javascript.script.outline import Outline
from mapfold.core.javascript.script.query_ending import query_ending
from mapfold.core.javascript.script.triggers import Triggers
from mapfold.core.javascript.source import SourcePlace, failure
from mapfold.core.javascript.syntax import descendants, text_of
from mapfold.core.jobs.execution import cursor_reply, request_of
from mapfold.core.jobs.interception import intercept
from mapfold.core.jobs.pipelines.job import PipelineJob
from mapfold.core.jobs.script import Script, Step
from mapfold.core.shell.loading import read_loaded
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_ALSO_READS = {"aggregate", "getMore", "killCursors", "buildInfo", "hello", "isMaster"}
_ALSO_READS |= {"usersInfo", "rolesInfo"}
_TRACING_SECONDS = 30
_NO_MATCH = {"nModified": 0, "value": None, "lastErrorObject": {"n": 0}}
_NO_COUNTS = dict.fromkeys(("input", "emit", "reduce", "output"), 0)


@dataclass
class Evaluation:
    """The steps that a script reached, and the `error` that kept it from any others."""

    steps: list[Step] = field(default_factory=list)
    error: Error | None = None

    @property
    def needs_reads(self) -> bool:
        """Whether it stopped at a read that it was not allowed."""
        return bool(self.error and self.error.details.get("needsReads"))

    def complete(self) -> list[Step]:
        """The steps, if those are all. Otherwise it raises the error."""
        if self.error:
            raise self.error
        return self.steps


def evaluate(
    database: Database,
    script: Script,
    watch: Watch,
    *,
    seconds: float = 5,
    may_read: bool = True,
    until: int | None = None,
) -> Evaluation:
    """Run the script as far as its last step, or step `until`, with every write skipped."""
    run = partial(_evaluate, _WithoutWrites(database, may_read), script, watch, seconds, until)
    if not (query := _query_ending(script)):
        return run(None)
    return found if _may_hide_steps(script) and (found := run(None)).steps else run(query)


def _evaluate(
    dry: Database,
    script: Script,
    watch: Watch,
    seconds: float,
    until: int | None,
    ending: Ending | None,
) -> Evaluation:
    found = Evaluation()
    limited = watch.within(seconds * 1000)
    limited.log = lambda text: None

    def note(ending: Ending, step: Step) -> Document | None:
        found.steps.append(step)
        if step.number == until or ending.is_at(step.number, step.call):
            return None
        if isinstance(step.job, PipelineJob):
            is_used = not step.call or step.call.is_result_used
            return dry.command(step.job.command(), limited) if is_used else cursor_reply([])
        if step.job.out_mode == "inline" and (not step.call or step.call.is_result_used):
            return dry.command(step.job.command(), limited)
        name = step.job.out_collection or "tmp.mr"
        result = {"db": step.job.out_database, "collection": name}
        result_name = result if step.job.out_database else name
        return {"result": result_name, "counts": _NO_COUNTS, "timeMillis": 0, "ok": 1.0}

    try:
        ending = ending or last_step_of(script)
        run = ending or Ending(script.outline.text)
        intercept(dry, script, run.text, partial(note, run), limited)
        if not found.steps:
            raise no_step(script)
    except Error as error:
        watch.check()
        if not ending and _is_past_the_steps(error, script, found.steps):
            return found
        is_slow = error.code == ErrorCode.MaxTimeMSExpired
        reason = f"it did not reach its last step in {seconds:g} seconds"
        found.error = failure("script", None, reason) if is_slow else error
    return found


def ending_for(database: Database, script: Script, watch: Watch, *, whole: bool) -> Ending:
    """What to run. Where the text does not tell, the script is first evaluated without writes."""
    ending = last_step_of(script)
    if (query := _query_ending(script)) and _is_query(database, script, watch):
        return Ending(query.text) if whole and not query.is_whole else query
    if whole and (ending or script.outline.calls):
        return ending if ending and ending.is_whole else Ending(script.outline.text)
    if ending:
        return ending
    found = evaluate(database, script, watch, seconds=_TRACING_SECONDS, until=0 if whole else None)
    last = found.complete()[-1]
    if whole:
        return Ending(script.outline.text)
    return traced_ending(script.outline, last.number, list(last.stack))


def _query_ending(script: Script) -> Ending | None:
    """None unless the text is a pipeline or a query, and loads no file with a map/reduce."""
    call = None if script.outline.is_broken else script.outline.query_call
    return query_ending(script.outline, call) if call and not last_step_of(script) else None


def _may_hide_steps(script: Script) -> bool:
    """Whether a map/reduce may yet come of a computed command, or of a file's computed name."""
    outlines = [script.outline]

    def load(name: str) -> Outline:
        outlines.append(_loaded(script, name))
        return outlines[-1]

    is_certain = Triggers(script.outline, load).is_certain
    nodes = (node for each in outlines for node in descendants(each.root))
    return not is_certain or any(map(_may_name_map_reduce, nodes))


def _may_name_map_reduce(node: Node) -> bool:
    callee = node.child_by_field_name("function")
    is_computed = callee is not None and callee.type == "subscript_expression"
    return is_computed or (not node.children and text_of(node) in (*MAP_REDUCE, "eval"))


def _is_query(database: Database, script: Script, watch: Watch) -> bool:
    dry = _WithoutWrites(database, may_read=True)
    return not (
        _may_hide_steps(script) and _evaluate(dry, script, watch, _TRACING_SECONDS, 0, None).steps
    )


def _is_past_the_steps(error: Error, script: Script, steps: list[Step]) -> bool:
    """Whether it arose after every call had run, as it may in code that reads a skipped write."""
    taken = [step.call for step in steps]
    is_own = "step" in error.details and not error.details.get("needsReads")
    return bool(steps) and not is_own and all(call in taken for call in script.outline.calls)


def lacks_input(database: Database, step: Step, steps: list[Step], watch: Watch) -> bool:
    """Whether a step reads a collection that an earlier step writes, and that is still empty."""
    source = request_of(step.job, database).input.namespace
    if source not in [request_of(each.job, database).target for each in steps[: step.number]]:
        return False
    first = {"find": source.collection, "projection": {"_id": 1}, "limit": 1}
    return not list(database.use(source.database).fetch(first, watch))


def last_step_of(script: Script) -> Ending | None:
    """None if the text does not tell, or has a syntax error that running it will name."""
    outline = script.outline
    return None if outline.is_broken else ending_of(outline, partial(_loaded, script))


def _loaded(script: Script, name: str) -> Outline:
    try:
        return Outline(read_loaded(script.folder, name))
    except Error:  # The script fails at that line, if it comes to it.
        return Outline("")


def no_step(script: Script) -> Error:
    line = script.text.rstrip().count("\n") + 1
    reason = "it ends without calling mapReduce, aggregate or find on a collection"
    error = failure("script", line, reason)
    details = error.details | {"place": SourcePlace(line), "noStep": True}
    return Error(error.code, error.message, details)


class _WithoutWrites(DatabaseView):
    """A view that answers whatever may write as if it had been run, and had matched nothing."""

    def __init__(self, database: Database, may_read: bool) -> None:
        super().__init__(database)
        self._may_read = may_read

    def command(self, command: Mapping[str, Any], watch: Watch | None = None) -> Document:
        name = next(iter(command), "")
        if name not in {*READS, *_ALSO_READS, "mapReduce"} or may_write(name, dict(command)):
            cursor = {"id": 0, "ns": f"{self.default_database}.none", "firstBatch": []}
            documents = command.get("documents")
            count = len(documents) if type(documents) is list else 0
            return {**_NO_MATCH, "n": count, "cursor": cursor, "ok": 1.0}
        if not self._may_read:
            details = {"needsReads": True, "endsScript": True}
            raise Error(ErrorCode.Unauthorized, "the script reads from the server", details)
        return self._parent.command(command, watch)
