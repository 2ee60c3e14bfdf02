"""A pipeline as a shell script, with the job's parameters ahead of it as variables."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from mapfold.core.javascript.notation import shell_text
from mapfold.core.translate.languages.request import DriverCall
from mapfold.core.translate.languages.shell import as_shell
from mapfold.core.translate.parameters import (
    Parameter,
    ScriptStep,
    as_written,
    parameters_in,
    replacing,
)
from mapfold.core.values.order import sort_key
from mapfold.core.values.types import Document
from mapfold.core.wording import unused_name


def script_of(
    command: Document, stages: list[Document], inlined: Collection[str], step: ScriptStep | None
) -> str:
    """`inlined` are the variables of `scope` whose values have gone into the stages."""
    scope = as_written(step, "scope", command.get("scope", {}))
    scope = scope if type(scope) is dict else {}
    own_names = {name: each.name for name, each in scope.items() if type(each) is Parameter}
    # Setting one of these would change only some of its uses.
    fixed = {each.name for name in inlined for each in parameters_in(scope.get(name))}
    values: dict[str, Any] = {}

    def declared(parameter: Parameter) -> Any:
        wish, key = own_names.get(parameter.name, parameter.name), sort_key(parameter.value)
        if wish in fixed:
            return parameter.part
        name = unused_name(wish, {n for n, value in values.items() if sort_key(value) != key}, "")
        values[name] = parameter.value
        return replace(parameter, name=name)

    pipeline = {"aggregate": command["mapReduce"], "pipeline": replacing(stages, declared)}
    call = as_shell(DriverCall.of(pipeline), _scalar)
    lines = [*_database_lines(step), *_declarations(values, step)]
    return "\n".join([*lines, "", call]) if lines else call


def _scalar(value: Any) -> str:
    return ".".join((value.name, *value.path)) if type(value) is Parameter else shell_text(value)


def _database_lines(step: ScriptStep | None) -> list[str]:
    name = step.outlines[""].database(step.call, "") if step and step.call else None
    return [f"db = db.getSiblingDB({shell_text(name)});"] if name else []


def _declarations(values: dict[str, Any], step: ScriptStep | None) -> list[str]:
    """The script's own come first, in its order and its spelling."""
    written = step.outlines[""].parameters if step else {}
    texts = {
        name: each.text
        for name, each in written.items()
        if name in values and sort_key(each.value) == sort_key(values[name])
    }
    texts |= {n: shell_text(value, indent="") for n, value in values.items() if n not in texts}
    return [f"var {name} = {text};" for name, text in texts.items()]
