"""The paths that a projection names, as a tree, and the three ways to apply one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.expressions.compiled import Expression
from mapfold.core.store.batches import Fields, union
from mapfold.core.values.paths import Path
from mapfold.core.values.types import MAX_DEPTH, MISSING, Document


@dataclass
class Tree:
    """A projection's fields: each a subtree, a computed field, or None if it is just named.

    Applying a tree never changes the document, but the result shares parts with it.
    """

    members: dict[str, Tree | Expression | None] = field(default_factory=dict)

    def add(self, path: Path, leaf: Expression | None = None, code: int = 0) -> None:
        """Add a path. A `code` takes the place of a projection's error codes."""
        if len(path) > MAX_DEPTH:
            raise Error(code or ErrorCode.Overflow, f"a path may have at most {MAX_DEPTH} parts")
        node = self
        for name in path[:-1]:
            child = node.members.setdefault(name, Tree())
            if not isinstance(child, Tree):
                message = f"the path {'.'.join(path)} collides with the one to {name}"
                raise Error(code or 31249, message)
            node = child
        if path[-1] in node.members:
            raise Error(code or 31250, f"the path {'.'.join(path)} collides with an earlier one")
        node.members[path[-1]] = leaf

    def ends_at(self, path: Path) -> bool:
        child = self.members.get(path[0], Tree())
        if isinstance(child, Tree):
            return len(path) > 1 and child.ends_at(path[1:])
        return len(path) == 1

    def remove(self, path: Path) -> None:
        if isinstance(child := self.members[path[0]], Tree):
            child.remove(path[1:])
        else:
            del self.members[path[0]]

    def expressions(self) -> Iterator[Expression]:
        for member in self.members.values():
            if isinstance(member, Tree):
                yield from member.expressions()
            elif member:
                yield member

    @property
    def reads(self) -> Fields:
        """The fields that the expressions read."""
        return union(*(each.fields for each in self.expressions()))

    @cached_property
    def copied(self) -> dict[str, Tree | None]:
        """The members that start from the document's own field, and so keep its place."""
        return {
            name: member
            for name, member in self.members.items()
            if not isinstance(member, Expression)
        }

    @cached_property
    def computed(self) -> dict[str, Tree | Expression]:
        return {
            name: member
            for name, member in self.members.items()
            if member and (isinstance(member, Expression) or member.computed)
        }

    def include(self, value: Any, root: Document) -> Any:
        """Only the named fields, and then the computed ones."""
        if type(value) is list:
            items = (self.include(item, root) for item in value)
            return [item for item in items if item is not MISSING]
        if type(value) is not dict:
            return self.extend({}, root) if self.computed else MISSING
        result, copied = {}, self.copied
        for name, item in value.items():
            if name in copied:
                child = copied[name]
                if (kept := child.include(item, root) if child else item) is not MISSING:
                    result[name] = kept
        for name, member in self.computed.items():
            if isinstance(member, Expression):
                if (item := member.evaluate(root, {})) is not MISSING:
                    result[name] = item
            elif name not in result:
                result[name] = member.extend({}, root)
        return result

    def exclude(self, value: Any) -> Any:
        """All but the named fields."""
        if type(value) is list:
            return list(map(self.exclude, value))
        if type(value) is not dict:
            return value
        result = dict(value)
        for name, child in self.copied.items():
            if not child:
                result.pop(name, None)
            elif name in result:
                result[name] = child.exclude(result[name])
        return result

    def extend(self, value: Any, root: Document) -> Any:
        """All fields, with the computed ones set."""
        if type(value) is list:
            return [self.extend(item, root) for item in value]
        result = dict(value) if type(value) is dict else {}
        for name, member in self.computed.items():
            if isinstance(member, Tree):
                result[name] = member.extend(result.get(name), root)
            elif (item := member.evaluate(root, {})) is MISSING:
                result.pop(name, None)
            else:
                result[name] = item
        return result
