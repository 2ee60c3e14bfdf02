"""What is known of a value: where it, and anything inside it, may have come from."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum, auto
from functools import reduce
from operator import or_

from msgspec import Struct
from tree_sitter import Node


class OriginKind(Enum):
    """An origin that needs no name: all of a kind are taken as one."""

    TEXT = auto()
    FRESH = auto()  # An object made during this call of map.
    LITERAL = auto()  # One of those that is written `{…}`, and so is no array.
    BUILT_IN = auto()  # A prototype, a constructor, or one of their members.
    METHOD = auto()  # A built-in that no method changes, such as the `at` that arrays inherit.
    GLOBAL = auto()  # The global object, which is `this` in a plain call.


class Stored(Struct, frozen=True):
    """The value of a field with this name, at any depth of the document, or a value within that.

    Without a name, it may be any part of the document, or the whole.
    """

    name: str | None = None


class Shared(Struct, frozen=True):
    """An object that belongs to a scope variable."""

    name: str


class FunctionValue(Struct, frozen=True):
    """A function that is written in the code."""

    node: Node
    is_bound: bool = False


Origin = OriginKind | Stored | Shared | FunctionValue


class AbstractValue(Struct, frozen=True):
    """The origins of a value, and of what is `within` it at any depth.

    Numbers, booleans, null and undefined have no origin.
    """

    origins: frozenset[Origin] = frozenset()
    within: frozenset[Origin] = frozenset()

    def __or__(self, other: AbstractValue) -> AbstractValue:
        return AbstractValue(self.origins | other.origins, self.within | other.within)

    @property
    def reachable(self) -> frozenset[Origin]:
        return self.origins | self.within

    @property
    def closures(self) -> list[FunctionValue]:
        return [origin for origin in self.origins if isinstance(origin, FunctionValue)]

    @property
    def stored(self) -> frozenset[Stored]:
        return frozenset(origin for origin in self.origins if isinstance(origin, Stored))

    @property
    def may_be_built_in(self) -> bool:
        return not self.origins.isdisjoint((OriginKind.BUILT_IN, OriginKind.METHOD))

    @property
    def is_primitive(self) -> bool:
        return self.origins <= {OriginKind.TEXT}


def value_from(*origins: Origin, within: Iterable[Origin] = ()) -> AbstractValue:
    return AbstractValue(frozenset(origins), frozenset(within))


def any_of(values: Iterable[AbstractValue]) -> AbstractValue:
    return reduce(or_, values, NUMBER)


def container_of(contents: AbstractValue, site: OriginKind = OriginKind.FRESH) -> AbstractValue:
    return value_from(site, within=contents.reachable)


NUMBER = AbstractValue()
TEXT = value_from(OriginKind.TEXT)
FRESH = value_from(OriginKind.FRESH, within=[OriginKind.FRESH, OriginKind.TEXT])
STORED = value_from(Stored())
METHOD = value_from(OriginKind.METHOD)
BUILT_IN = value_from(OriginKind.BUILT_IN, within=[OriginKind.BUILT_IN])
GLOBAL = value_from(OriginKind.GLOBAL)
