"""The kinds of collection, and what MongoDB allows on each."""

from __future__ import annotations

from enum import Enum

from msgspec import Struct, field

from mapfold.core.values.types import Document
from mapfold.core.wording import counted


class CollectionKind(Enum):
    PLAIN = "collection"
    CAPPED = "capped collection"
    TIME_SERIES = "time series"
    VIEW = "view"

    @property
    def stores_documents(self) -> bool:
        """Whether it holds documents as they are shown, each under its own `_id`.

        Only then is its count known without reading, and can it be edited, validated or renamed.
        """
        return self in (CollectionKind.PLAIN, CollectionKind.CAPPED)


class ListedCollection(Struct, frozen=True):
    """An entry of `listCollections`. A user with narrow rights is not told the `options`."""

    kind: CollectionKind = CollectionKind.PLAIN
    options: Document = field(default_factory=dict)

    @classmethod
    def of(cls, entry: Document) -> ListedCollection:
        options = entry.get("options", {})
        kinds = {"view": CollectionKind.VIEW, "timeseries": CollectionKind.TIME_SERIES}
        stored = CollectionKind.CAPPED if options.get("capped") else CollectionKind.PLAIN
        return cls(kinds.get(entry.get("type", ""), stored), options)

    @property
    def description(self) -> str:
        """What sets it apart from a plain collection, if anything does."""
        match self.options:
            case {"viewOn": source}:
                return f"View of {source}"
            case {"timeseries": {"timeField": time}}:
                return f"Time series, timed by “{time}”"
            case {"capped": True, "size": size}:
                most = int(self.options.get("max", 0))
                documents = f" or {counted(most, 'document')}" if most > 0 else ""
                return f"Capped at {int(size):,} bytes{documents}"
            case {"validator": validator} if validator:
                is_off = self.options.get("validationLevel") == "off"
                return "Has a validator, which is off" if is_off else "Has a validator"
        return "" if self.kind is CollectionKind.PLAIN else self.kind.value.capitalize()
