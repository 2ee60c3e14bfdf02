"""A job as a shell script. To read one, run it against a `db` that only records its call."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bson import Code
from tree_sitter import Node

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.files import load_source
from mapfold.core.javascript.names import FUNCTIONS
from mapfold.core.javascript.notation import brief, shell_text
from mapfold.core.javascript.rewrite import rewrite, wrap
from mapfold.core.javascript.runtime.interpreter import Interpreter
from mapfold.core.javascript.source import failure
from mapfold.core.javascript.syntax import code_of, descendants, line_of, parse, text_of, unwrapped
from mapfold.core.mapreduce.job import Job, out_fields
from mapfold.core.mapreduce.script.outline import (
    STAGES,
    Outline,
    calls_in,
    inner_text,
    is_repeated,
    outer_names,
    outline,
)
from mapfold.core.values.stored import decode
from mapfold.core.values.types import MAX_DOCUMENT_BYTES, Document, whole
from mapfold.core.watch import Watch
from mapfold.core.workers.pool import Worker

_SECONDS = 5
_USE = re.compile(r"((?:\s|//[^\n]*+|/\*[\s\S]*?\*/)*+)use[ \t]+([^\s;=(/]+)[ \t]*;?")
_ADVICE = "run other scripts with mapfold shell"
# It leaves out what has no value yet, or none that BSON can hold.
_RECORD_VALUES = """;db.c.mapReduce("", "", {scope: Object.fromEntries(
  [READERS].flatMap(([name, read]) => {
    try {
      return read() !== undefined && bsonBinaryEqual(read(), read()) ? [[name, read()]] : [];
    } catch {
      return [];
    }
  })
)});"""


@dataclass(frozen=True)
class Script:
    """`complete` is whether `job` shows all the text's code and comments.

    `first_lines` has the line on which each stage's function starts, where the text shows it.
    `outer` has the script's variables that the functions mention and `scope` lacks, each with the
    text of its value at the call. A run does not see them.
    """

    job: Job
    complete: bool
    first_lines: dict[str, int]
    outer: dict[str, str] = field(default_factory=dict)

    def locate(self, error: Error) -> Error:
        """A run's error, with its line counted in the script instead of the function."""
        stage, line = error.details.get("stage"), error.details.get("line")
        if not line or stage not in self.first_lines:
            return error
        moved = self.first_lines[stage] + line - 1
        message = error.message.replace(f"{stage}, line {line}", f"{stage}, line {moved}", 1)
        return Error(error.code, message, {**error.details, "line": moved})


def looks_like_script(text: str) -> bool:
    if "mapreduce" not in text.lower():
        return False
    words = {text_of(node) for node in descendants(parse(text)) if not node.child_count}
    return "db" in words and bool(words & {"mapReduce", "mapreduce"})


def load_script(path: Path, watch: Watch | None = None) -> Script:
    return read_script(load_source(path).replace("\r\n", "\n"), watch)


def read_script(text: str, watch: Watch | None = None) -> Script:
    _check_size(len(text.encode(errors="replace")))
    database = ""
    if use := _USE.match(text):  # The shell's one statement that is not JavaScript.
        database, text = use[2], use[1] + text[use.end() :]
    recorded = _record(text, watch or Watch())
    root = parse(text)
    calls = calls_in(root)
    if len(calls) > 1 or (calls and is_repeated(calls[0])):
        again = calls[:2][-1]
        raise failure("script", line_of(again), f"a job calls mapReduce only once; {_ADVICE}")
    is_recorded = calls and line_of(calls[0]) <= recorded["line"] <= calls[0].end_point[0] + 1
    written = outline(root, calls[0]) if is_recorded else Outline({}, False)

    command = {name: value for name, value in recorded["command"].items() if value is not None}
    fields: dict[str, Any] = {"database": recorded["database"] or database}
    first_lines = {}
    fields["collection"] = _take_text(command, next(iter(recorded["command"])), recorded["line"])
    for stage in STAGES:
        if stage in command or stage != "finalize":
            fields[stage] = _take_text(command, stage, recorded["line"])
            if node := _source(fields[stage], written.fields.get(stage), root):
                spelling, first_lines[stage] = inner_text(node)
                if unwrapped(node).type in FUNCTIONS:
                    fields[stage] = spelling
    scope = command["scope"] if type(command.get("scope")) is dict else {}
    functions = [fields.get(stage, "") for stage in STAGES]
    functions += [value for value in scope.values() if isinstance(value, Code)]
    names = [name for name in outer_names(root, functions) if name not in scope]
    outer = _values_at(calls[0], text, names, watch or Watch()) if names and is_recorded else {}
    fields |= _take_settings(command, written)
    job = Job(**fields, options=shell_text(command) if command else "")
    return Script(job, written.is_whole_script, first_lines, outer)


def _check_size(size: int) -> None:
    if size > MAX_DOCUMENT_BYTES:
        raise Error(ErrorCode.BSONObjectTooLarge, "a script may take 16 MB at most")


def _record(text: str, watch: Watch) -> Document:
    try:
        with Worker(watch.within(_SECONDS * 1000), Interpreter, "job file") as worker:
            recorded: Document | None = decode(worker.call("run", "readScript", json.dumps(text)))
    except Error as error:
        if error.code != ErrorCode.MaxTimeMSExpired:
            raise
        watch.check()
        raise failure("script", None, f"it did not call mapReduce in {_SECONDS} seconds") from None
    if recorded is None:
        reason = f"it ends without calling db.COLLECTION.mapReduce(…); {_ADVICE}"
        raise failure("script", text.rstrip().count("\n") + 1, reason)
    return recorded


def _values_at(call: Node, text: str, names: list[str], watch: Watch) -> dict[str, str]:
    """Runs the script again, with a call that records these variables before the real one."""
    while call.parent and call.parent.parent:
        call = call.parent
    readers = ", ".join(f"[{json.dumps(name)}, () => {name}]" for name in names)
    edits = wrap(call, _RECORD_VALUES.replace("READERS", readers))
    try:
        recorded = _record(rewrite(text, edits).code, watch)
    except Error:
        watch.check()
        return {}  # The job itself has been read.
    values = recorded["command"].get("scope", {})
    return {name: shell_text(value, indent="") for name, value in values.items()}


def _take_text(command: Document, name: str, line: int) -> str:
    if not isinstance(value := command.pop(name, None), str):
        wanted = "a function" if name in STAGES else "a collection's name"
        raise failure("script", line, f"{name} must be {wanted}, not {brief(value)}")
    return str(value)


def _source(function: str, written: Node | None, root: Node) -> Node | None:
    """Where the script has this function."""
    if written and written.type in ("string", "template_string"):
        return written if text_of(written)[1:-1] == function else None
    if written and code_of(unwrapped(written)) == function:
        return written
    functions = (node for node in descendants(root) if node.type in FUNCTIONS)
    return next((node for node in functions if code_of(node) == function), None)


def _take_settings(command: Document, written: Outline) -> dict[str, Any]:
    """Whatever a job has no place for stays in the command, for the run to judge."""
    settings: dict[str, Any] = {}
    for part in ("query", "sort", "scope"):
        if type(command.get(part)) is dict:
            value, node = command.pop(part), written.fields.get(part)
            settings[part] = inner_text(node)[0] if node else shell_text(value, indent="")
    if (limit := whole(command.get("limit"))) is not None and limit >= 0:
        settings["limit"] = limit
        del command["limit"]
    if command.get("runOn") == "client":
        settings["run_on"] = command.pop("runOn")
    if out := out_fields(command.get("out")):
        del command["out"]
    return settings | (out or {"out_mode": "temporary"})
