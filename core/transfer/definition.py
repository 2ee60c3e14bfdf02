"""What a collection is besides its documents: its kind, its options and its indexes."""

from __future__ import annotations

from msgspec import Struct

from mapfold.core.database import Database
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

VALIDATION_OPTIONS = ("validator", "validationLevel", "validationAction")


class CollectionDefinition(Struct, frozen=True):
    """A collection's `kind` ("collection", "view", "timeseries"), options and added indexes."""

    kind: str
    options: Document
    indexes: list[Document]

    @classmethod
    def read(cls, db: Database, name: str, watch: Watch) -> CollectionDefinition | None:
        """None if there is no such collection."""
        if not (listed := db.listing(name, watch)):
            return None
        kind = listed.get("type", "collection")
        indexes = [] if kind == "view" else indexes_of(db, name, watch)
        return cls(kind, listed.get("options", {}), indexes)

    @property
    def portable_options(self) -> Document:
        """Those that an ordinary collection with the same documents can have."""
        if self.kind != "collection":
            return {}
        return {name: value for name, value in self.options.items() if name != "encryptedFields"}

    def exact(self, index: Document) -> Document:
        """A listed index without a collation has none, but a new one would get its collection's."""
        if "collation" in self.options and "collation" not in index:
            return index | {"collation": {"locale": "simple"}}
        return index


def replaceable_definition(db: Database, name: str, watch: Watch) -> CollectionDefinition | None:
    """The collection's definition, unless a rename would lose part of it."""
    if not (found := CollectionDefinition.read(db, name, watch)):
        return None
    if found.kind != "collection":
        trait = "a view" if found.kind == "view" else "a time series"
    elif "encryptedFields" in found.options:
        trait = "encrypted"
    elif db.is_remote and db.command({"collStats": name}, watch).get("sharded"):
        trait = "sharded"
    else:
        return found
    message = f"{name} is {trait}, which its replacement would not be; add to it, or drop it first"
    raise Error(ErrorCode.IllegalOperation, message)


def options_to_try(wanted: Document, replaced: CollectionDefinition | None) -> list[Document]:
    """For a new collection, fullest first, since a workspace takes a validator but no cap."""
    rules = {name: wanted[name] for name in VALIDATION_OPTIONS if name in wanted}
    if replaced:
        own = replaced.options
        choices = [own if "validator" in own else own | rules, own]
    else:
        others = {name: value for name, value in wanted.items() if name not in rules}
        choices = [wanted, rules, others, {}]
    return [each for at, each in enumerate(choices) if each not in choices[at + 1 :]]


def indexes_of(db: Database, name: str, watch: Watch) -> list[Document]:
    specs = db.fetch({"listIndexes": name}, watch)
    return list(filter(is_added, specs))


def is_added(index: Document) -> bool:
    """Whether it is not the one that a collection is created with."""
    return index.get("name") != "_id_" and not index.get("clustered")
