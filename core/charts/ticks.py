"""What is written along an axis."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

MOST_TICKS = 6
_EPOCH = datetime(1970, 1, 1)


def number_texts(values: Sequence[float], *_: float) -> list[str]:
    """Digits are grouped only from five on, so that years stay as they are."""
    grouping = "," if any(abs(value) >= 10_000 for value in values) else ""
    return [f"{value:{grouping}.12g}" for value in values]


def date_ticks(seconds: Iterable[float]) -> list[tuple[float, str]]:
    """Dates that occur in the data, far enough apart to be read."""
    first, *others = moments = sorted(set(seconds))
    kept = [first]
    for moment in others:
        if moment - kept[-1] >= (moments[-1] - first) / MOST_TICKS:
            kept.append(moment)
    # Whole days, minutes and seconds each need only the start of the full text.
    lengths = {86_400: 10, 60: 16, 1: 19}
    length = next((n for unit, n in lengths.items() if all(m % unit == 0 for m in kept)), 23)
    texts = ((_EPOCH + timedelta(seconds=m)).isoformat(" ", "milliseconds") for m in kept)
    return [(moment, text[:length]) for moment, text in zip(kept, texts, strict=True)]
