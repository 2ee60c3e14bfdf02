"""A reduce or finalize that forgets to return."""

from __future__ import annotations

from collections.abc import Iterator

from mapfold.core.insight.hints.code import ParsedFunction
from mapfold.core.insight.hints.evidence import Evidence
from mapfold.core.insight.hints.hint import Hint
from mapfold.core.javascript.nodes import exits
from mapfold.core.javascript.notation import brief
from mapfold.core.javascript.syntax import child, parts


def forgotten_returns(functions: list[ParsedFunction], evidence: Evidence) -> Iterator[Hint]:
    for function in functions:
        stage, body = function.stage, child(function.node, "body")
        if stage not in ("reduce", "finalize") or body.type != "statement_block":
            continue
        ends = list(exits(body, ("return_statement", "throw_statement")))
        end = (parts(body) or [body])[-1]
        bare = [each for each in ends if not parts(each)]
        if len(bare) == len(ends):
            message = f"There is no `return` with a value in {stage}, so each result is null."
            yield function.hint("no-return", message, end)
        elif (bare or end not in ends) and (seen := evidence.first("nothing", stage)):
            message = (
                f"For the key {brief(seen.key)}, {stage} returns nothing, so the result is null."
                " Every way through it needs a `return`."
            )
            yield function.hint("no-return", message, (bare or [end])[0])
