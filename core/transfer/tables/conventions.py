"""The decimal mark and the order of day and month that a table's columns prove together."""

from __future__ import annotations

from mapfold.core.transfer.tables.columns import OTHER_MARK, ColumnInference


def shared_conventions(columns: list[ColumnInference]) -> set[str]:
    """What the columns prove together. Those that only seem to be numbers become text."""
    spaces_proven = any(column.proves_spaces for column in columns)
    for column in columns:
        column.rule_out_code(spaces_proven)
    # A fraction is better proof of a decimal mark than thousands, which a code can mimic.
    support = {}
    for mark in OTHER_MARK:
        proofs = [c.has_fractions for c in columns if c.is_number and c.convention == mark]
        support[mark] = (sum(proofs), len(proofs))
    for mark, other in OTHER_MARK.items():
        if support[mark] <= support[other]:
            for column in columns:
                column.rule_out_mark(mark)
    return {column.convention for column in columns if column.convention}
