"""Bands: labelled ranges of an editor's lines."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class EditorBand:
    """`kind` is map, reduce, finalize, call or stage. Lines count from 1, and include the last."""

    kind: str
    label: str
    first_line: int
    last_line: int
