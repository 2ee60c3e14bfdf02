"""How closely a pipeline follows JavaScript. The plainest one that gives the job's rows wins."""

from enum import IntEnum


class Style(IntEnum):
    """A level of faithfulness to JavaScript."""

    PLAIN = 0  # As a person would write it.
    CONVERTING = 1  # With JavaScript's conversions of the values that may be missing or null.
    GUARDED = 2  # And of mixed types; with tests for NaN and for a divisor of zero.
    EXACT = 3  # And reduce runs step by step over each key's values, not as accumulators.
    MARKED = 4  # And MaxKey stands for undefined in an array, where MongoDB would make it null.
