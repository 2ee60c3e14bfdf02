"""Which encoding a data file or a script is in."""

from __future__ import annotations

import codecs

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def detect_encoding(sample: bytes) -> str:
    """A sample that is plain ASCII counts as UTF-8, since other letters may follow it."""
    import chardet  # Slow to import, and the window needs none to start.

    found = chardet.detect(
        sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS, no_match_encoding="utf-8"
    )["encoding"]
    return "utf-8" if found in (None, "ascii") else str(found)


def suggest_encoding(sample: bytes, failed: str) -> str | None:
    """The likeliest of all encodings, unless it is the one that `failed`. It is only a guess."""
    import chardet

    found = chardet.detect(sample, max_bytes=len(sample) + 1)["encoding"]
    is_other = found and codecs.lookup(found).name not in ("ascii", codecs.lookup(failed).name)
    return found if is_other else None
