"""Phrases that the core, the window and the command line share."""

from collections.abc import Container
from itertools import count as numbers_from


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + "…"


def unused_name(name: str, taken: Container[str], joiner: str = " ") -> str:
    """`name`, or else `name` with the first number that makes it new."""
    candidates = (f"{name}{joiner}{number}" if number > 1 else name for number in numbers_from(1))
    return next(candidate for candidate in candidates if candidate not in taken)
