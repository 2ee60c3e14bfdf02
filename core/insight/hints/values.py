"""Null keys, NaN and lost digits, each with the first document or key that shows it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

from bson import Decimal128, Int64

from mapfold.core.insight.hints.evidence import Evidence, Observation
from mapfold.core.insight.hints.hint import Hint
from mapfold.core.javascript.effects.paths import Read, Reads, dotted, values_at
from mapfold.core.javascript.notation import brief
from mapfold.core.values.types import MISSING

_Test = Callable[[Any], bool]
_KEY, _VALUE = 0, 1  # The arguments of emit.


def odd_values(evidence: Evidence, reads: Reads | None) -> Iterator[Hint]:
    has_nan = False
    for seen in evidence.observations:
        if seen.kind in _HINTS and not (seen.kind == "nan" and has_nan and seen.stage != "map"):
            kind, describe = _HINTS[seen.kind]
            if message := describe(seen, reads):
                yield Hint(kind, message, seen.stage, seen.line)
        has_nan = has_nan or seen.kind in ("nan", "undefinedValue")  # Only the first cause is told.


def _null_key(seen: Observation, reads: Reads | None) -> str:
    code = reads.emitted_at(seen.line, _KEY) if reads else []
    if seen.kind == "null" and (not reads or any(node.type == "null" for node in code)):
        return ""  # The code asks for it.
    what = f"The key's `{seen.detail}`" if seen.detail else "The key"
    cause = _cause(seen, reads, _KEY, _is_absent)
    return f"{what} is null {_place(seen)}{cause}. All such documents share a row."


def _nan(seen: Observation, reads: Reads | None) -> str:
    what = f"`{seen.detail}`" if seen.detail else "The value" if seen.document else "The result"
    return f"{what} is NaN {_place(seen)}{_cause(seen, reads, _VALUE, _is_no_number)}."


def _nan_key(seen: Observation, reads: Reads | None) -> str:
    return f"The key has a NaN {_place(seen)}{_cause(seen, reads, _KEY, _is_no_number)}."


def _undefined_value(seen: Observation, reads: Reads | None) -> str:
    return (
        f"The result for the key {brief(seen.key)} is NaN, because map emits {seen.detail}"
        f" {_place(seen)}{_cause(seen, reads, _VALUE, _is_no_number)}."
    )


def _rounded(seen: Observation, reads: Reads | None) -> str:
    return (
        f"The long integer {seen.detail} becomes {int(float(seen.detail))} {_place(seen)}"
        f"{_field_of(seen, reads, Int64)}. JavaScript's numbers are exact only up to 2^53."
    )


def _overflowed(seen: Observation, reads: Reads | None) -> str:
    return f"The result {_place(seen)} passes 2^53, beyond which long integers lose digits."


def _decimal(seen: Observation, reads: Reads | None) -> str:
    return (
        f"JavaScript cannot calculate with the decimal {seen.detail} {_place(seen)}"
        f"{_field_of(seen, reads, Decimal128)}: `+` joins it as text, and the rest give NaN."
        " A pipeline keeps decimals exact."
    )


def _place(seen: Observation) -> str:
    if seen.document is None:
        return f"for the key {brief(seen.key)}"
    return f"in document {brief({'_id': seen.document.get('_id')})}"


def _cause(seen: Observation, reads: Reads | None, argument: int, is_odd: _Test) -> str:
    nodes = set(reads.emitted_at(seen.line, argument) if reads else ())
    suspects = [read for read in reads.all if read.node in nodes] if reads else []
    found = list(_matches(seen, suspects, is_odd))
    # An absent field is a likelier cause than text, which the code may well be parsing.
    for path, value in sorted(found, key=lambda pair: pair[1] is not MISSING):
        if value is MISSING:
            return f", which has no field `{path}`"
        return f", whose `{path}` is {brief(value, 40)}"
    return ""


def _field_of(seen: Observation, reads: Reads | None, kind: type) -> str:
    def is_it(value: Any) -> bool:
        return type(value) is kind and seen.detail in brief(value).split('"')

    found = _matches(seen, reads.all if reads else [], is_it)
    return next((f" (field `{path}`)" for path, _ in found), "")


def _matches(seen: Observation, reads: list[Read], test: _Test) -> Iterator[tuple[str, Any]]:
    for read in reads if seen.document else ():
        for value in filter(test, values_at(seen.document, read.path)):
            yield dotted(read.path), value


def _is_absent(value: Any) -> bool:
    return value is None or value is MISSING


def _is_no_number(value: Any) -> bool:
    is_nan = type(value) is float and math.isnan(value)
    return is_nan or _is_absent(value) or type(value) in (str, Decimal128)


_HINTS: dict[str, tuple[str, Callable[[Observation, Reads | None], str]]] = {
    "null": ("null-key", _null_key),
    "undefinedKey": ("null-key", _null_key),
    "nanKey": ("nan", _nan_key),
    "nan": ("nan", _nan),
    "undefinedValue": ("nan", _undefined_value),
    "rounded": ("precision", _rounded),
    "overflowed": ("precision", _overflowed),
    "decimal": ("precision", _decimal),
}
