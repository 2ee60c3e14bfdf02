"""A collection's validator and a view's pipeline: reading them, trying them out, changing them."""

from __future__ import annotations

from msgspec import Struct, field

from mapfold.core.browsing.sources import PAGE_SIZE, ColumnSort, Documents, sorting_stages
from mapfold.core.command_effects import may_write
from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch


class Validation(Struct, frozen=True):
    """A validator, with its `validationLevel` and `validationAction`."""

    validator: Document = field(default_factory=dict)
    level: str = "strict"
    action: str = "error"

    @classmethod
    def of(cls, options: Document) -> Validation:
        usual = cls()
        return cls(
            options.get("validator", {}),
            options.get("validationLevel", usual.level),
            options.get("validationAction", usual.action),
        )

    @property
    def failing(self) -> Document:
        """The filter for the documents that break it."""
        return {"$nor": [self.validator]}

    def change(self, collection: str) -> Document:
        settings = {"validationLevel": self.level, "validationAction": self.action}
        return {"collMod": collection, "validator": self.validator, **settings}


class ViewDefinition(Struct, frozen=True):
    """A view's source and pipeline. One that would write is refused, so it is safe to try out."""

    source: str
    pipeline: list[Document]
    collation: Document = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.source:
            raise Error(ErrorCode.BadValue, "A view needs a collection as its source.")
        if type(self.pipeline) is not list or any(type(s) is not dict for s in self.pipeline):
            message = "A pipeline is an array of stages, as in [{$match: {year: 2024}}]."
            raise Error(ErrorCode.TypeMismatch, message)
        if may_write("aggregate", {"pipeline": self.pipeline}):
            raise Error(ErrorCode.BadValue, "A view cannot have an $out or a $merge stage.")

    @classmethod
    def of(cls, options: Document) -> ViewDefinition:
        return cls(
            options.get("viewOn", ""), options.get("pipeline", []), options.get("collation", {})
        )

    @property
    def options(self) -> Document:
        """For `create` and `aggregate`. A view's collation cannot be changed later."""
        return {"collation": self.collation} if self.collation else {}

    def creation(self, name: str) -> Document:
        return {"create": name, "viewOn": self.source, "pipeline": self.pipeline, **self.options}

    def change(self, name: str) -> Document:
        return {"collMod": name, "viewOn": self.source, "pipeline": self.pipeline}


class ViewPreview(Struct, frozen=True):
    """The documents that a view would have, as a `DocumentSource`."""

    database: Database
    view: ViewDefinition

    def documents(self, order: ColumnSort | None, watch: Watch) -> Documents:
        stages = [*self.view.pipeline, *(sorting_stages(order) if order else [])]
        options = {"cursor": {"batchSize": PAGE_SIZE}, **self.view.options}
        command = {"aggregate": self.view.source, "pipeline": stages, **options}
        yield from self.database.fetch(command, watch)


def options_of(database: Database, name: str, watch: Watch) -> Document:
    if not (entry := database.listing(name, watch)):
        raise Error(ErrorCode.NamespaceNotFound, f"there is no collection {name}")
    return dict(entry.get("options", {}))
