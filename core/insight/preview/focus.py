"""What a preview is asked to show."""

from __future__ import annotations

from typing import Any

from msgspec import Struct


class AtPosition(Struct, frozen=True):
    """The document at this place in the job's input, from 0."""

    index: int


class AtDocument(Struct, frozen=True):
    """The document with this `_id`."""

    id: Any


class AtKey(Struct, frozen=True):
    """All of this key's values, and the first document that emits it."""

    key: Any


Focus = AtPosition | AtDocument | AtKey
