"""What a writer has to say about the file that it wrote."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class ExportNotes:
    notes: tuple[str, ...] = ()
    excel_would_change: tuple[str, ...] = ()


def listed(names: list[str]) -> str:
    return ", ".join(names[:5]) + (" and others" if len(names) > 5 else "")
