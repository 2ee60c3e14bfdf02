"""The shape of a term, from those of its variables."""

from __future__ import annotations

from collections.abc import Callable

from mapfold.core.javascript.ir.operations import ANY, NULLISH, OPERATIONS
from mapfold.core.javascript.ir.shapes import Shape, array_of, joined, kind_of, of_kind
from mapfold.core.javascript.ir.terms import ZERO, Term

ROUNDINGS = ("floor", "ceil", "trunc", "round")
_COUNTING = ("length", "index_of", "search", "date_part")
_TEXT, _ABSENT = of_kind("string"), of_kind("undefined")


def certain_kind(term: Term) -> str | None:
    """The kind that a term has whatever the data."""
    if term.op == "cond":
        kind = certain_kind(term[1])
        return kind if kind == certain_kind(term[2]) else None
    if term.op == "parameter":
        return certain_kind(term[0])
    if term.op == "var" and is_filled(term):
        return "array"
    return kind_of(term.value) if term.op == "const" else OPERATIONS[term.op].gives


def shape_of(term: Term) -> Shape:
    if "shape" not in vars(term):  # Kept as cached_property would: terms share their parts.
        rule, kind = _RULES.get(term.op), certain_kind(term)
        vars(term)["shape"] = rule(term) if rule else of_kind(kind) if kind else Shape()
    shape: Shape = vars(term)["shape"]
    return shape


def kinds_of(term: Term) -> frozenset[str]:
    """What it has been seen to be, other than null or undefined."""
    return shape_of(term).present


def _cond(term: Term) -> Shape:
    test, then, otherwise = term.args
    first, second = shape_of(then), shape_of(otherwise)
    if test.op == "truthy" and test[0] == then:
        first = first.without(NULLISH)
    if test.op == "is" and test[0] == then:
        first = first.without(first.kinds - test.value)
    if test.op == "is" and test[0] == otherwise:
        second = second.without(test.value)
    return first | second


def _any_field(shape: Shape) -> Shape:
    return joined([shape.item, *shape.fields.values()])


def _index(term: Term) -> Shape:
    shape = shape_of(term[0])
    found = _any_field(shape) | (_TEXT if "string" in shape.kinds else Shape())
    return found if is_filled(term[0]) or term[1].op == "var" else found | _ABSENT


def is_filled(term: Term) -> bool:
    """Whether a list surely has an item, as reduce's values do."""
    if term.op == "range":
        return term[0] == ZERO and term[1].op == "length" and is_filled(term[1][0])
    if term.op in ("map", "sort", "reverse"):
        return is_filled(term[0])
    return term.declared.filled if term.declared else term.op == "array" and term.size > 1


def is_whole(term: Term) -> bool:
    """Whether a number has no fraction, whatever the data."""
    if term.op in ("add", "sub", "mul"):
        return all(map(is_whole, term.args))
    is_rounded = term.op == "math" and term.value in ROUNDINGS
    return is_rounded or term.op in _COUNTING or type(term.value) is int


def _dictionary(*values: Shape) -> Shape:
    return Shape(frozenset({"object"}), element=joined(values))


def _open(shape: Shape) -> Shape:
    """For a value that may be given other fields than those it has now."""
    fields = {name: _open(each) for name, each in shape.fields.items()}
    return Shape(shape.kinds, fields, shape.element and _open(shape.element))


def _entries(term: Term) -> Shape:
    fields = {"k": _TEXT, "v": _any_field(shape_of(term[0]))}
    return array_of(Shape(frozenset({"object"}), fields, closed=True))


def _without(term: Term) -> Shape:
    shape = shape_of(term[0])
    fields = {
        name: each if term[1].op == "const" and name != term[1].value else each | _ABSENT
        for name, each in shape.fields.items()
    }
    return Shape(frozenset({"object"}), fields, shape.item)


def _listed(term: Term) -> Shape:
    shape = shape_of(term[0])
    lone = Shape(shape.kinds - {"array"}, shape.fields)
    return array_of(shape.item | lone)


def _items(term: Term) -> Shape:
    return array_of(joined(shape_of(arg).item for arg in term.args))


def _same_items(term: Term) -> Shape:
    return array_of(shape_of(term[0]).item)


_RULES: dict[str, Callable[[Term], Shape]] = {
    "var": lambda t: t.declared or Shape(),
    "parameter": lambda t: _open(shape_of(t[0])),
    "narrowed": lambda t: shape_of(t[0]).without(ANY - {t.value}),
    "cond": _cond,
    "get": lambda t: shape_of(t[0]).at(t.value),
    "index": _index,
    "array": lambda t: array_of(joined(map(shape_of, t.args))),
    "object": lambda t: Shape(
        frozenset({"object"}), {name: shape_of(v) for name, v in t.fields.items()}, closed=True
    ),
    "put": lambda t: _dictionary(_any_field(shape_of(t[0])), shape_of(t[2])),
    "put_item": lambda t: array_of(shape_of(t[0]).item | shape_of(t[2])),
    "without": _without,
    "assign": lambda t: _dictionary(*(_any_field(shape_of(arg)) for arg in t.args)),
    "merged": lambda t: _dictionary(_any_field(shape_of(t[0]).item)),
    "from_entries": lambda t: _dictionary(shape_of(t[0]).item.at("v")),
    "entries": _entries,
    "listed": _listed,
    "map": lambda t: array_of(shape_of(t[2])),
    "flat": lambda t: array_of(shape_of(t[0]).item.item),
    "fold": lambda t: shape_of(t[3]) | shape_of(t[4]),
    "range": lambda t: array_of(of_kind("number")),
    "plus": lambda t: of_kind("string", *({"number"} & (kinds_of(t[0]) | kinds_of(t[1])))),
    "match": lambda t: array_of(_TEXT) | of_kind("null"),
    "extreme": lambda t: shape_of(t[0]).item.without(frozenset({"undefined"})),
    "minmax": lambda t: joined(map(shape_of, t.args)),
    "identity": lambda t: shape_of(t[0]),
    **dict.fromkeys(("concat", "union"), _items),
    **dict.fromkeys(("filter", "sort", "reverse", "slice", "key_order", "distinct"), _same_items),
    **dict.fromkeys(("split", "pieces", "matches"), lambda t: array_of(_TEXT)),
}
