"""What runs here, and not on a MongoDB 8.0 server."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node

from mapfold.core.insight.hints.code import ParsedFunction
from mapfold.core.insight.hints.hint import Hint
from mapfold.core.javascript.nodes import member_name
from mapfold.core.javascript.syntax import code_of, descendants, parse, parts, text_of
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.paths import names_within
from mapfold.core.values.types import Document

_KIND = "portability"
_LACKING = {
    "Array.max": "Write `values.reduce((a, b) => (b > a ? b : a))`.",
    "Array.min": "Write `values.reduce((a, b) => (b < a ? b : a))`.",
    "console": "Use `print`.",
    **dict.fromkeys(("atob", "btoa", "performance", "queueMicrotask", "Reflect", "Atomics"), ""),
    **dict.fromkeys(("SharedArrayBuffer", "DOMException", "Map.groupBy"), ""),
}
_OWN_MAP = "MongoDB's `Map` is the shell's own, with `put` and no `set` or `has`. Use an object."
_NORMAL_FORMS = ("", "NFC", "NFD", "NFKC", "NFKD")
_OWN_OPTIONS = ("keeptemp", "skipSingleValues", "heapLimitMB")


def unportable_code(functions: list[ParsedFunction], variables: Document) -> Iterator[Hint]:
    for function in functions:
        if message := _form(function):
            yield function.hint(_KIND, message, function.node)
        for node in descendants(function.node):
            if message := _feature(node, function, variables):
                yield function.hint(_KIND, message, node)


def unportable_settings(job: Job, query: Document, options: Document) -> Iterator[Hint]:
    if job.out_mode == "temporary" and "out" not in options:
        yield Hint(_KIND, "MongoDB refuses a job with no `out`. Add `out: {inline: 1}`.", "out")
    if "$where" in names_within(query):
        yield Hint(_KIND, "MongoDB refuses `$where` in a job's query. Test it in map.", "query")
    for name in _OWN_OPTIONS:
        if name in options:
            yield Hint(_KIND, f"MongoDB 8.0 refuses the option `{name}`.", "options")


def _form(function: ParsedFunction) -> str:
    name, code = function.name, code_of(function.node)
    if function.node.type == "arrow_function":
        return f"MongoDB does not call {name}, an arrow function. Write `function (…) {{…}}`."
    if code not in function.text:
        return ""  # It is only a function's body, which MongoDB takes too.
    before, _, after = function.text.partition(code)
    if parts(parse(before)):
        return f"MongoDB silently skips {name} unless its text starts with `function`."
    if after.strip().rpartition("\n")[2].lstrip("; ").startswith("//"):
        return f"MongoDB refuses a `//` comment after the end of {name}."
    return ""


def _feature(node: Node, function: ParsedFunction, variables: Document) -> str:
    owner = node.child_by_field_name("object")
    root = owner or node
    if function.is_global(root) and text_of(root) not in variables:
        name = f"{text_of(owner)}.{member_name(node)}" if owner else text_of(node)
        if name in _LACKING and not _is_provided(name, function):
            return f"MongoDB has no `{name}`. {_LACKING[name]}".strip()
        if name == "Map":
            return _OWN_MAP
    is_called = node.parent and node.parent.child_by_field_name("function") == node
    if owner and is_called and member_name(node) == "normalize" and _is_text_method(node):
        return "MongoDB's strings have no `normalize`."
    if node.type == "regex" and "u" in text_of(node.child_by_field_name("flags")):
        return r"MongoDB's patterns have no `\p{…}`." if r"\p{" in text_of(node).lower() else ""
    return ""


def _is_provided(name: str, function: ParsedFunction) -> bool:
    """Whether the code defines it, or first asks if it is there."""
    text = "".join(function.text.split())
    return f"{name}=" in text or f"typeof{name}" in text


def _is_text_method(method: Node) -> bool:
    arguments = method.next_named_sibling
    return bool(arguments) and text_of(arguments).strip("()'\"") in _NORMAL_FORMS
