"""How closely a pipeline follows JavaScript. The plainest one that gives the job's rows wins."""

from enum import IntEnum


class Style(IntEnum):
    """A level of faithfulness to JavaScript."""

    PLAIN = 0  # As a person would write it.
    GUARDED = 1  # With JavaScript's conversions, wherever the data has values that need them.
    EXACT = 2  # And reduce runs step by step over each key's values, not as accumulators.
    MARKED = 3  # And MaxKey stands for undefined in an array, where MongoDB would make it null.
