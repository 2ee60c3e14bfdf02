"""What every way to clean a value has in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from mapfold.core.values.types import Document
from mapfold.core.watch import Watch


class Failure(Struct, frozen=True):
    """Why a value stays as it was."""

    reason: str


class NewFields(Struct, frozen=True):
    """Fields to add beside a value, which stays."""

    fields: Document


class Cleaner(ABC):
    added_names: tuple[str, ...] = ()  # Those that its `NewFields` may have.
    note = ""  # What it found in `survey`, for the user.

    def survey(self, values: Iterable[Any], watch: Watch) -> None:  # noqa: B027
        """Look over the column's values before any is cleaned."""

    @abstractmethod
    def clean(self, value: Any) -> Any:
        """The new value, a `Failure` or `NewFields`. `value` may be `MISSING`, but no array."""
