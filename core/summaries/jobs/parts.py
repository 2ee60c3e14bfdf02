"""What an emitted value carries for each measure, in a form that can be reduced again."""

from __future__ import annotations

from msgspec import Struct


class Part(Struct, frozen=True):
    """A field of the emitted value. In `add`, `{to}` is that field and `{x}` is one value.

    Reduce runs `merge` for each value, and then `finish`.
    """

    start: str
    add: str
    merge: str
    finish: str = ""


def _extreme(comparison: str) -> Part:
    is_beyond = "{to} === null || " + comparison
    keep = " {to} = {x};"
    return Part("null", f"if ({is_beyond}){keep}", f"if ({{x}} !== null && ({is_beyond})){keep}")


_ADD = "{to} += {x};"
_GATHER = "for (const item of {x}) {to}.push(item);"
PARTS = {
    "sum": Part("0", _ADD, _ADD),
    "count": Part("0", "{to} += 1;", _ADD),
    "present": Part("0", "{to} += 1;", _ADD),
    "values": Part("[]", "{to}.push({x});", _GATHER, "{to}.sort((a, b) => a - b);"),
    "min": _extreme("{x} < {to}"),
    "max": _extreme("{x} > {to}"),
    "seen": Part(
        "[]",
        "{to}.push({x});",
        _GATHER,
        "{to} = Array.from(new Set({to})).sort();",
    ),
}
EXACT_PARTS = PARTS | {
    "sum": Part(
        "0", "{to} = sumExactly([{to}, {x}]);", "", "{to} = sumExactly(values.map((value) => {x}));"
    ),
    "min": _extreme("compareExactly({x}, {to}) < 0"),
    "max": _extreme("compareExactly({x}, {to}) > 0"),
}
EXACT_MEAN = "{count} > 0 ? divideExactly({sum}, {count}) : null"
# The parts that each measure carries, and its result from them.
RECIPES = {
    "count": (("present",), "{present}"),
    "median": (
        ("values",),
        "{values}.length > 0\n  ? ({values}[Math.floor(({values}.length - 1) / 2)] +\n"
        "     {values}[Math.floor({values}.length / 2)]) / 2\n  : null",
    ),
    "sum": (("sum",), "{sum}"),
    "mean": (("sum", "count"), "{count} > 0 ? {sum} / {count} : null"),
    "min": (("min",), "{min}"),
    "max": (("max",), "{max}"),
    "distinct": (("seen",), "{seen}.length"),
}
