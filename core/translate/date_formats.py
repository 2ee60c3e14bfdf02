"""Dates that a job spells out part by part, as one format for `$dateToString`."""

from __future__ import annotations

from itertools import groupby

from mapfold.core.javascript.ir.rules.building import cond, make
from mapfold.core.javascript.ir.terms import Term, const, is_text

_PADDED = {"Month": "%m", "Date": "%d", "Hours": "%H", "Minutes": "%M", "Seconds": "%S"}


def padded_part(term: Term) -> Term | None:
    """`("0" + n).slice(-2)`, `padStart(2, "0")`, or `n < 10 ? "0" + n : n`."""
    part = next((each for each in term.walk() if each.op == "date_part"), None)
    if not part or part.value not in _PADDED:
        return None
    for digits in (make("text", part), make("to_string", part)):
        zeroed = [make("concat_text", const(zeros), digits) for zeros in ("0", "00")]
        is_small = make("lt", part, const(10))
        if term in (
            *(make("substring", each, const(-2)) for each in zeroed),
            make("pad", digits, const("00"), value="start"),
            make("text", cond(is_small, zeroed[0], part)),
            cond(is_small, zeroed[0], digits),
        ):
            return make("date_text", part[0], value=_PADDED[part.value])
    return None


def one_format(term: Term) -> Term | None:
    date = next((piece[0] for piece in term.args if piece.op == "date_text"), None)
    if not date:
        return None
    year = make("date_part", date, value="FullYear")

    def format_of(piece: Term) -> str:
        if piece.op in ("text", "to_string") and piece[0] == year:
            return "%Y"
        if piece.op == "date_text" and piece[0] == date:
            return str(piece.value)
        return piece.value if is_text(piece) and not {"%", "$"} & set(piece.value) else ""

    pieces: list[Term] = []
    for _, group in groupby(term.args, lambda piece: bool(format_of(piece))):
        run = list(group)
        layout = "".join(map(format_of, run))
        pieces += [make("date_text", date, value=layout)] if "%" in layout else run
    return make("concat_text", *pieces)
