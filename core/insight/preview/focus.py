"""What a preview is asked to show."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class AtPosition:
    """The document at this place in the job's input, from 0."""

    index: int


@dataclass(frozen=True)
class AtDocument:
    """The document with this `_id`."""

    id: Any


@dataclass(frozen=True)
class AtKey:
    """All of this key's values, and the first document that emits it."""

    key: Any


Focus = AtPosition | AtDocument | AtKey
