"""A run's counts and times, as a few lines of text."""

from __future__ import annotations

from mapfold.core.insight.explain.run import route
from mapfold.core.values.types import Document

_STAGES = ("read", "map", "reduce", "finalize", "write")


def statistics(reply: Document) -> str:
    lines = _of_engine(reply) if "counts" in reply else _of_server(reply)
    if result := reply.get("result"):
        name = result if isinstance(result, str) else f"{result['db']}.{result['collection']}"
        lines.append(f"output collection: {name}")
    return "\n  ".join(lines)


def _of_server(reply: Document) -> list[str]:
    return [
        f"ran on the server in {_duration(reply['timeMillis'])}",
        "a server reports no counts or stage times; --here measures them",
    ]


def _of_engine(reply: Document) -> list[str]:
    counts, timing, plan = reply["counts"], reply["timing"], reply["plan"]
    stages = (f"{stage} {_duration(timing[stage + 'Time'])}" for stage in _STAGES)
    return [
        f"{counts['input']:,} input, {counts['emit']:,} emitted, {counts['reduce']:,} reduced, "
        f"{counts['output']:,} output in {_duration(reply['timeMillis'])}",
        ", ".join(stages),
        *route(plan),
    ]


def _duration(milliseconds: float) -> str:
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:,.2f} s"
