"""From a projection's document to a `Projection`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct

from mapfold.core.errors import Error
from mapfold.core.query.context import Context
from mapfold.core.query.expressions.parsing import parse_expression
from mapfold.core.query.filters import Filter
from mapfold.core.query.projection import arrays
from mapfold.core.query.projection.tree import Tree
from mapfold.core.store.batches import Fields, union
from mapfold.core.values.paths import Path, field_path
from mapfold.core.values.types import Document, is_number, is_true

_ID = ("_id",)


class Projection(Struct, frozen=True):
    """A compiled projection. It needs only `fields`, if `_id` comes first among them.

    `reads` are enough where the order of the result's fields does not matter.
    """

    apply: Callable[[Document], Document]
    fields: Fields = None
    reads: Fields = None
    excludes: bool = False


def parse_projection(spec: Document, context: Context, query: Filter) -> Projection:
    """The projection of a `find`, for stored documents or just their `fields`."""
    if not spec:
        return Projection(lambda document: document)
    projection = _FindParser(context, query).parse(spec)
    if projection.fields is None or "_id" not in projection.fields:
        return projection
    return Projection(
        lambda document: projection.apply(id_first(document)), projection.fields, projection.reads
    )


def parse_stage_projection(spec: Document, context: Context) -> Projection:
    return _Parser(context).parse(spec)


def id_first(document: Document) -> Document:
    """A stored document starts with its `_id`, but one assembled from columns may not."""
    return {"_id": document["_id"], **document}


def is_nested(value: Any) -> bool:
    """Whether this is like `{b: 1}` in `{a: {b: 1}}`, rather than an expression."""
    return type(value) is dict and not next(iter(value), "").startswith("$")


class _Parser:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.tree = Tree()
        self.includes: bool | None = None
        self.keeps_id: bool | None = None

    def parse(self, spec: Document) -> Projection:
        for name, value in _flattened(spec, self.tree):
            self.add(name, value)
        includes = self.default_mode() if self.includes is None else self.includes
        tree = self.tree
        if self.keeps_id is (not includes):
            del tree.members["_id"]
        elif includes:
            tree.members.setdefault("_id")
        return self.finished(includes)

    def add(self, name: str, value: Any) -> None:
        if name.endswith(".$"):
            raise Error(31324, f"{name}: only find has the positional $")
        path = field_path(name)
        if type(value) is bool or is_number(value):
            self.add_flag(path, is_true(value))
            return
        expression = parse_expression(value, self.context)
        if self.includes is False and type(value) is dict:
            raise Error(31252, f"{name} cannot be computed in a projection that excludes fields")
        self.tree.add(path, expression)
        if self.includes is False:
            raise Error(31310, f"{name} cannot be set in a projection that excludes fields")
        self.includes = True

    def add_flag(self, path: Path, includes: bool) -> None:
        self.tree.add(path)
        if path == _ID:
            self.keeps_id = includes
        elif self.includes is (not includes):
            rule = "a projection either includes or excludes fields, apart from _id"
            raise Error(31253 if includes else 31254, f"{'.'.join(path)}: {rule}")
        else:
            self.includes = includes

    def default_mode(self) -> bool:
        return bool(self.keeps_id)

    def finished(self, includes: bool) -> Projection:
        tree = self.tree
        if not includes:
            return Projection(tree.exclude, excludes=True)
        reads = union(frozenset(tree.copied), tree.reads)
        # Copied fields keep the document's order, which only the whole document tells.
        fields = reads if len(tree.copied.keys() - _ID) <= 1 else None
        return Projection(lambda document: tree.include(document, document), fields, reads)


class _FindParser(_Parser):
    def __init__(self, context: Context, query: Filter) -> None:
        super().__init__(context)
        self.query = query
        self.slices: dict[Path, arrays.Trim] = {}
        self.matches: list[str] = []
        self.positional: arrays.Trim | None = None

    def add(self, name: str, value: Any) -> None:
        operator = next(iter(value)) if type(value) is dict and len(value) == 1 else None
        if ".$." in name:
            raise Error(31394, f"{name}: the positional $ belongs at the end of the path")
        if name.endswith(".$"):
            self.add_positional(field_path(name[:-2]), value)
        elif operator == "$elemMatch":
            self.add_match(field_path(name), value[operator])
        elif operator == "$slice" and (trim := arrays.slicing(field_path(name), value[operator])):
            self.tree.add(field_path(name))
            self.slices[field_path(name)] = trim
        else:
            super().add(name, value)

    def add_positional(self, path: Path, value: Any) -> None:
        if type(value) is not bool and not is_number(value):
            code = 31271 if type(value) is dict else 31308
            raise Error(code, "the positional $ takes 1 or true, not an expression")
        if not is_true(value):
            raise Error(31395, "the positional $ cannot exclude")
        if self.positional:
            raise Error(31276, "a projection can have only one positional $")
        if self.matches:
            raise Error(31256, "a projection cannot have both $elemMatch and the positional $")
        self.add_flag(path, True)
        self.positional = arrays.positional(path, self.query)

    def add_match(self, path: Path, condition: Any) -> None:
        match = arrays.first_match(path[0], condition, self.context)
        if len(path) > 1:
            raise Error(31275, f"$elemMatch cannot project the nested field {'.'.join(path)}")
        if self.positional:
            raise Error(31255, "a projection cannot have both $elemMatch and the positional $")
        self.tree.add(path, match)
        self.matches.append(path[0])

    def default_mode(self) -> bool:
        return bool(self.keeps_id or (self.matches and not self.slices))

    def finished(self, includes: bool) -> Projection:
        trims = [*([self.positional] if self.positional else []), *self.slices.values()]
        if not includes:
            for path in self.slices:
                self.tree.remove(path)
            matches = Tree({name: self.tree.members[name] for name in self.matches})
            trims.insert(0, matches.extend)
        plain = super().finished(includes)
        if not trims:
            return plain

        def apply(document: Document) -> Document:
            projected = plain.apply(document)
            for trim in trims:
                projected = trim(projected, document)
            return projected

        queried = self.query.fields if self.positional else frozenset()
        return Projection(apply, union(plain.fields, queried), union(plain.reads, queried))


def _flattened(spec: Document, tree: Tree, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in spec.items():
        if not is_nested(value):
            yield prefix + name, value
        elif not value:
            raise Error(51270, f"{prefix}{name}: an empty document is not a projection")
        elif tree.ends_at(field_path(prefix + name)):
            raise Error(31250, f"the path {prefix}{name} collides with an earlier one")
        else:
            yield from _flattened(value, tree, f"{prefix}{name}.")
