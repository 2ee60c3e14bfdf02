"""A job written as a script for the mongo shell."""

from __future__ import annotations

import re
from typing import Literal

from mapfold.core.javascript.notation import shell_text
from mapfold.core.javascript.syntax import FUNCTION_VALUES, code_of, parse, parts, unwrapped
from mapfold.core.mapreduce.job import Job

# The shell's `db` has these members, and many more with a capital letter in them.
_DB_MEMBERS = "aggregate auth constructor eval group hello help logout stats tojson version watch"
_DOCUMENTS: tuple[Literal["query", "sort", "scope"], ...] = ("query", "sort", "scope")


def write_script(job: Job) -> str:
    """Refuses a job whose query, sort, scope or options cannot be read."""
    functions = {"map": job.map, "reduce": job.reduce}
    options = {str(part): _document(job, part) for part in _DOCUMENTS if getattr(job, part).strip()}
    if job.finalize.strip():
        functions["finalize"] = job.finalize
        options["finalize"] = "finalize"
    values = {name: value for name, value in [("limit", job.limit), ("out", job.out())] if value}
    if job.run_on == "client":  # Only mapfold knows this option, so its default is left out.
        options["runOn"] = shell_text(job.run_on)
    values |= job.document("options")
    entries = [f"{name}: {text}" for name, text in options.items() if name not in values]
    entries += [shell_text({name: value})[1:-1] for name, value in values.items()]
    listed = "".join(entries) if len(entries) < 2 else "\n  " + ",\n  ".join(entries) + "\n"
    definitions = "".join(
        f"var {name} = {_function(text)};\n\n" for name, text in functions.items()
    )
    return f"{definitions}{_collection(job)}.mapReduce(map, reduce, {{{listed}}});\n"


def _collection(job: Job) -> str:
    database = f"db.getSiblingDB({shell_text(job.database)})" if job.database else "db"
    name = job.collection
    if re.fullmatch(r"[a-z][a-z0-9_]*", name) and name not in _DB_MEMBERS.split():
        return f"{database}.{name}"
    return f"{database}.getCollection({shell_text(name)})"


def _function(text: str) -> str:
    """MongoDB also takes a function as a string, which can hold a half-typed one."""
    if expression := _expression(text, FUNCTION_VALUES):
        return expression
    is_readable_as_is = "\n" in text and not re.search(r"[`\\\r\0]|\$\{", text)
    return f"`{text}`" if is_readable_as_is else shell_text(text)


def _document(job: Job, part: Literal["query", "sort", "scope"]) -> str:
    value, text = job.document(part), getattr(job, part)
    spellings = (text, f"{{{text}}}", f"{{{text}\n}}")  # Its braces may have been left out.
    expressions = (_expression(spelling, frozenset({"object"})) for spelling in spellings)
    return next(filter(None, expressions), None) or shell_text(value)


def _expression(text: str, kinds: frozenset[str]) -> str | None:
    """Text that is one such expression, in parentheses if there are comments or space around it."""
    enclosed = f"(\n{text}\n)"
    root = parse(enclosed)
    if root.has_error or len(parts(root)) != 1:
        return None
    node = unwrapped(parts(root)[0])
    if node.type not in kinds:
        return None
    return text if code_of(node) == text else enclosed
