"""What a writer has to say about the file that it wrote."""

from __future__ import annotations

from msgspec import Struct


class ExportNotes(Struct, frozen=True):
    notes: tuple[str, ...] = ()
    excel_would_change: tuple[str, ...] = ()


def listed(names: list[str]) -> str:
    return ", ".join(names[:5]) + (" and others" if len(names) > 5 else "")
