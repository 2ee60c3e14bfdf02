"""Lost digits, each with the first document or key that shows it."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from bson import Decimal128, Int64

from mapfold.core.insight.hints.evidence import Evidence, Observation
from mapfold.core.insight.hints.hint import Hint
from mapfold.core.javascript.effects.paths import Reads, dotted, values_at
from mapfold.core.javascript.notation import brief


def lost_digits(evidence: Evidence, reads: Reads | None) -> Iterator[Hint]:
    for seen in evidence.observations:
        if describe := _MESSAGES.get(seen.kind):
            yield Hint("precision", describe(seen, reads), seen.stage, seen.line)


def _rounded(seen: Observation, reads: Reads | None) -> str:
    return (
        f"The long integer {seen.detail} becomes {int(float(seen.detail))} {seen.place}"
        f"{_field_of(seen, reads, Int64)}. JavaScript's numbers are exact only up to 2^53."
    )


def _overflowed(seen: Observation, reads: Reads | None) -> str:
    return f"The result {seen.place} passes 2^53, beyond which long integers lose digits."


def _decimal(seen: Observation, reads: Reads | None) -> str:
    return (
        f"JavaScript cannot calculate with the decimal {seen.detail} {seen.place}"
        f"{_field_of(seen, reads, Decimal128)}: `+` joins it as text, and the rest give NaN."
        " A pipeline keeps decimals exact."
    )


def _field_of(seen: Observation, reads: Reads | None, kind: type) -> str:
    for read in reads.all if reads and seen.document else ():
        for value in values_at(seen.document, read.path):
            if type(value) is kind and seen.detail in brief(value).split('"'):
                return f" (field `{dotted(read.path)}`)"
    return ""


_MESSAGES: dict[str, Callable[[Observation, Reads | None], str]] = {
    "rounded": _rounded,
    "overflowed": _overflowed,
    "decimal": _decimal,
}
