"""The path that a run took, from its reply's `plan`, in the words of the window and the command."""

from __future__ import annotations

from mapfold.core.values.types import Document
from mapfold.core.wording import counted


def headline(plan: Document) -> str:
    cores = f"on {counted(plan['workers'], 'core')}"
    how = ", on columns" if plan.get("columns") else ", folded early" * bool(plan["folds"])
    return cores + how + ", using the disk" * bool(plan["spilled"])


def route(plan: Document) -> list[str]:
    """A line for each choice, then one for each reason that a faster path was not taken."""
    cores = counted(plan["workers"], "core")
    folding = (
        "folded values as they were emitted" if plan["folds"] else "kept all values for reduce"
    )
    lines = [f"ran on {cores}, and {folding}", _reading(plan["fields"])]
    if plan.get("columns"):
        lines[0] = f"ran on {cores}, and mapped and folded typed columns"
        lines = lines[: 1 if plan["fields"] is None else 2]
    if plan["spilled"]:
        lines.append(f"set {max(plan['spilled'] / 2**20, 0.1):,.1f} MB of values aside on disk")
    return lines + [f"slower path: {clause}" for clause in plan["reason"].split("; ") if clause]


def _reading(fields: list[str] | None) -> str:
    if fields is None:
        return "read whole documents"
    return f"read only {', '.join(fields)}" if fields else "read no fields"
