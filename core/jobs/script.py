"""A job as it is stored, and the steps that evaluating it gives."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path

from bson import Code, ObjectId
from tree_sitter import Node

from mapfold.core.errors import Error
from mapfold.core.javascript.literal import parse_literal
from mapfold.core.javascript.notation import shell_text
from mapfold.core.javascript.script.assignments import names_used
from mapfold.core.javascript.script.calls import STAGES, CallSite
from mapfold.core.javascript.script.editing import (
    parameter_value,
    with_parameters,
    with_plain_inputs,
)
from mapfold.core.javascript.script.outline import Outline, outline_of
from mapfold.core.javascript.script.stages import stages_in_run
from mapfold.core.javascript.source import SourcePlace
from mapfold.core.javascript.syntax import FUNCTIONS, code_of, descendants, line_of, text_of
from mapfold.core.jobs.pipelines.failing_stage import stage_label
from mapfold.core.jobs.pipelines.job import PipelineJob
from mapfold.core.mapreduce.job import Job

_MAKERS: dict[type, str] = {datetime: "ISODate", ObjectId: "ObjectId"}


@dataclass(frozen=True)
class Script:
    """A mongo shell script, with what a run of it needs besides.

    `load` reads from `folder`. `parameters` replace the values in the text, and are typed as
    literals or plain text. `db` starts as `database`, or else the default one, on the saved
    `connection`, or else in the workspace.
    """

    text: str
    folder: Path = Path()
    parameters: Mapping[str, str] = field(default_factory=dict, hash=False)
    connection: str = ""
    database: str = ""

    @cached_property
    def outline(self) -> Outline:
        """That of the text with its parameters set. Every line is where it was."""
        written = outline_of(self.text.replace("\r\n", "\n"))
        values = {name: shell_text(self.value_of(name)) for name in self.parameters}
        return outline_of(with_plain_inputs(outline_of(with_parameters(written, values))))

    def value_of(self, parameter: str) -> object:
        """The value given for it. For a date or an id, `2025-01-31` or bare hex digits will do."""
        typed = self.parameters[parameter]
        written = outline_of(self.text).parameters.get(parameter)
        if written and (maker := _MAKERS.get(type(written.value))):
            with suppress(Error):
                return parse_literal(f"{maker}({shell_text(typed.strip())})")
        return parameter_value(typed)


@dataclass(frozen=True)
class Step:
    """One map/reduce or `PipelineJob` that a script asks for, numbered from 0 in that order.

    `call` is where the text has it, if it does, and `line` is the script's line that led to it.
    `outlines` are those of the script, under "", and of the files that it has loaded. `stack` has
    all the script's lines that led to it, innermost first.
    """

    number: int
    job: Job
    line: int
    call: CallSite | None = field(compare=False)
    outlines: Mapping[str, Outline] = field(compare=False, repr=False)
    stack: tuple[int, ...] = field(default=(), compare=False)

    @property
    def label(self) -> str:
        return f"step {self.number + 1}, line {self.line}"

    def place(self, stage: str | None, line: int | None) -> SourcePlace | None:
        """Where the script has this line of map, reduce or finalize, unless it builds the text."""
        return self._place(getattr(self.job, stage), line, stage) if stage in STAGES else None

    def place_of_part(self, part: str | None, line: int | None = None) -> SourcePlace:
        """`place`, or else where the function or option begins, or else the call."""
        option = self.call.fields.get(part or "") if self.call else None
        return self.place(part, line or 1) or SourcePlace(line_of(option) if option else self.line)

    def start_of(self, source: str, stage: str | None = None) -> SourcePlace | None:
        """Where the script has the function with this text, which may be a stage or a helper."""
        return self._place(source, 1, stage)

    def function_line(self, place: SourcePlace) -> tuple[str, int] | None:
        """The inverse of `place`: the stage that holds a line, and the line's number within it."""
        for stage in STAGES:
            height = getattr(self.job, stage).count("\n") + 1
            first, last = self.place(stage, 1), self.place(stage, height)
            if first and last and first.file == place.file and first <= place <= last:
                return stage, place.line - first.line + 1
        return None

    def moved(
        self, text: str, stage: str | None, line: int | None
    ) -> tuple[str, SourcePlace | None]:
        """A text that cites a stage's line, citing the script's instead, and that place."""
        place = self.place(stage, line)
        cited = text.replace(f"{stage}, line {line}", f"{stage}, {place}", 1)
        return cited if place else text, place

    def locate(self, error: Error) -> Error:
        """A step's error, with its lines counted in the script instead of in a function.

        `details["place"]` is then the innermost of them, or else the line of the call, and
        `details["step"]` is the step's number.
        """
        message, details = error.message, dict(error.details)
        stage, line = details.get("stage"), details.get("line")
        details |= {"place": SourcePlace(self.line), "step": self.number}
        if isinstance(self.job, PipelineJob):
            return self._locate_stage(self.job, Error(error.code, message, details))
        message, place = self.moved(message, stage, line)
        if place:
            details |= {"line": place.line, "place": place}
        if (helper := details.pop("helper", None)) and (place := self._place(*helper)):
            old, new = f", line {helper[1]})", f", {place})"
            message = message.replace(old, new, 1)
            details |= {"reason": details["reason"].replace(old, new, 1), "place": place}
        return Error(error.code, message, details)

    def unscoped_names(self) -> list[str]:
        """The script's variables that the step's functions use, and that `scope` lacks."""
        scope = self.job.document("scope")
        sources = [getattr(self.job, stage) for stage in STAGES]
        sources += [value for value in scope.values() if isinstance(value, Code)]
        functions = [found[1] for source in sources if (found := self._function(source))]
        bindings = [outline.assignments for outline in self.outlines.values()]
        return [name for name in names_used(functions, bindings) if name not in scope]

    def _locate_stage(self, job: PipelineJob, error: Error) -> Error:
        if (index := error.details.get("stageIndex")) is None:
            return error
        written = stages_in_run(self.outlines[""], job.stages)
        place = SourcePlace(written[index].first_line if written else self.line)
        reason = error.details.get("reason", error.message)
        message = f"{stage_label(job.stages, index)}, {place}: {reason}"
        return Error(error.code, message, error.details | {"place": place, "reason": reason})

    def _place(self, source: str, line: int | None, stage: str | None = None) -> SourcePlace | None:
        found = self._function(source, stage) if line else None
        return SourcePlace(line_of(found[1]) + line - 1, found[0]) if found and line else None

    def _function(self, source: str, stage: str | None = None) -> tuple[str, Node] | None:
        """The file and the node with this text. Of several alike, the call's own comes first."""
        own = self.outlines[""].function(self.call, stage) if self.call and stage else None
        if own and _spells(own, source):
            return "", own
        for file, outline in self.outlines.items():
            for node in descendants(outline.root):
                if _spells(node, source):
                    return file, node
        return None


def _spells(node: Node, source: str) -> bool:
    if node.type in ("string", "template_string"):
        return bool(source) and text_of(node)[1:-1] == str(source)
    return node.type in (*FUNCTIONS, "method_definition") and code_of(node) == str(source)
