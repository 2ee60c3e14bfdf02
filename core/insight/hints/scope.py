"""Variables that a job takes from outside its functions, and moving them into `scope`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from tree_sitter import Node

from mapfold.core.errors import Error
from mapfold.core.insight.hints.code import ParsedFunction
from mapfold.core.insight.hints.hint import Hint
from mapfold.core.javascript.builtins import GLOBALS
from mapfold.core.javascript.names import assignment_targets
from mapfold.core.javascript.syntax import child, descendants, text_of
from mapfold.core.values.types import Document

_UNDEFINED = re.compile(r"'?([\w$]+)'? is not defined")
_NO_DB = "`db` cannot be used inside a job. Look the data up first, and pass it in scope."


def outer_variables(functions: list[ParsedFunction], variables: Document) -> Iterator[Hint]:
    known = {*GLOBALS, *variables, *(name for each in functions for name in _provided(each))}
    for function in functions:
        local = {name for owner, name in function.names.values() if owner}
        for node, (owner, name) in function.names.items():
            if owner is None and name not in known:
                known.add(name)
                is_called = bool(node.parent and node.parent.type == "call_expression")
                message = _message(name, is_called, {*local, *variables})
                yield function.hint("scope", message, node, None if name == "db" else name)


def undefined_in(failure: Error) -> Iterator[Hint]:
    """The hint for an undefined name that only running the code has shown."""
    if found := _UNDEFINED.match(failure.details.get("reason", "")):
        name, where = found[1], (failure.details.get("stage"), failure.details.get("line"))
        yield Hint("scope", _message(name, False, ()), *where, None if name == "db" else name)


def _message(name: str, is_called: bool, others: Iterable[str]) -> str:
    if name == "db":
        return _NO_DB
    message = (
        f"The {'function' if is_called else 'variable'} `{name}` is not defined here. A job's"
        " functions cannot see the script around them, so it belongs in scope."
    )
    near = get_close_matches(name, sorted(others), n=1, cutoff=0.8)
    return f"{message} Or did you mean `{near[0]}`?" if near else message


def _provided(function: ParsedFunction) -> Iterator[str]:
    """The globals that this function creates, or asks about with `typeof`."""
    for target in assignment_targets(function.node):
        if _creates(target):
            yield from (text_of(node) for node in descendants(target) if function.is_global(node))
    for node in descendants(function.node):
        if node.type == "unary_expression" and text_of(child(node, "operator")) == "typeof":
            yield text_of(child(node, "argument")).strip("()")


def _creates(target: Node) -> bool:
    change = target.parent
    if not change or target.child_by_field_name("object"):
        return False
    if change.type == "assignment_expression":  # `n = n + 1` needs an `n` already.
        return text_of(target) not in map(text_of, descendants(child(change, "right")))
    return change.type == "for_in_statement"
