"""Sums of groups without rounding, so that no order of adding changes a result."""

from __future__ import annotations

import math

import numpy as np

from mapfold.core.store.columns.column import Array
from mapfold.core.store.columns.segments import UnsuitedError

_LARGEST = 2.0**900  # Near overflow, a sum does depend on its order.


def exact_terms(groups: Array, size: int, numbers: Array) -> list[Array]:
    """A few arrays, whose elements at `n` add up exactly to the finite numbers of group `n`.

    Adding and subtracting a large power of two keeps just the leading bits of each number, so
    few that they add up without error. The next round takes what is left.
    """
    terms = []
    while largest := max(numbers.max(initial=0), -numbers.min(initial=0)):
        if largest > _LARGEST:
            raise UnsuitedError
        shift = 2.0 ** (math.frexp(largest)[1] + (len(numbers) + 2).bit_length())
        leading = (numbers + shift) - shift
        terms.append(np.bincount(groups, leading, size))
        numbers = numbers - leading
    return terms or [np.zeros(size)]


def rounded(terms: list[Array]) -> Array:
    """The nearest double to each sum."""
    if len(terms) <= 2:
        return sum(terms, np.zeros(len(terms[0])))
    return np.array(list(map(math.fsum, zip(*(each.tolist() for each in terms), strict=True))))
