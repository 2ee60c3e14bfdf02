"""A reduce or finalize that forgets to return."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node

from mapfold.core.analysis.names import FUNCTIONS
from mapfold.core.insight.hints.code import Function
from mapfold.core.insight.hints.evidence import Evidence
from mapfold.core.insight.hints.hint import Hint
from mapfold.core.values.notation import brief
from mapfold.core.values.syntax import child, parts


def forgotten_returns(functions: list[Function], evidence: Evidence) -> Iterator[Hint]:
    for function in functions:
        stage, body = function.stage, child(function.node, "body")
        if stage not in ("reduce", "finalize") or body.type != "statement_block":
            continue
        exits = list(_exits(body))
        end = (parts(body) or [body])[-1]
        bare = [each for each in exits if not parts(each)]
        if len(bare) == len(exits):
            message = f"There is no `return` with a value in {stage}, so each result is null."
            yield function.hint("no-return", message, end)
        elif (bare or end not in exits) and (seen := evidence.first("nothing", stage)):
            message = (
                f"For the key {brief(seen.key)}, {stage} returns nothing, so the result is null."
                " Every way through it needs a `return`."
            )
            yield function.hint("no-return", message, (bare or [end])[0])


def _exits(body: Node) -> Iterator[Node]:
    pending = [body]
    while pending:
        node = pending.pop()
        if node.type in ("return_statement", "throw_statement"):
            yield node
        elif node.type not in FUNCTIONS and node.type != "method_definition":
            pending += reversed(node.named_children)
