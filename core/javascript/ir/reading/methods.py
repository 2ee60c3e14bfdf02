"""The methods of text, arrays, sets, dates and numbers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from mapfold.core.javascript.ir.inference import kinds_of, shape_of
from mapfold.core.javascript.ir.operations import DATE_PARTS
from mapfold.core.javascript.ir.patterns import group_count
from mapfold.core.javascript.ir.reading.library import date_from, regex_of
from mapfold.core.javascript.ir.reading.operators import items_of, number, text
from mapfold.core.javascript.ir.refusal import NoRuleError
from mapfold.core.javascript.ir.rules.building import cond, make, over
from mapfold.core.javascript.ir.rules.lists import last_of, unless_empty
from mapfold.core.javascript.ir.terms import (
    BLANK,
    NULL,
    ONE,
    UNDEFINED,
    ZERO,
    Term,
    array,
    const,
    is_number,
    is_text,
)


def _is_textual(value: Term) -> bool:
    return "string" in kinds_of(value) and "array" not in kinds_of(value)


def _listed(value: Term) -> Term:
    """What concat makes of an argument."""
    kinds = shape_of(value).kinds
    if kinds == {"array"}:
        return value
    return make("listed", value) if "array" in kinds or not kinds_of(value) else array(value)


def flattened(lists: Term) -> Term:
    return make("flat", over("map", lists, _listed))


def _concat(value: Term, *more: Term) -> Term:
    if _is_textual(value):
        return make("concat_text", value, *map(text, more))
    return make("concat", value, *map(_listed, more))


def _slice(value: Term, start: Term = ZERO, *end: Term) -> Term:
    bounds = map(number, (start, *end[:1]))
    return make("substring" if _is_textual(value) else "slice", value, *bounds)


def _at_least_zero(position: Term) -> Term:
    if is_number(position):
        return const(max(position.value, 0))
    is_length = position.op == "length"
    return position if is_length else make("minmax", ZERO, number(position), value="max")


def _substring(value: Term, start: Term, end: Term | None = None) -> Term:
    if not end:
        return make("substring", value, _at_least_zero(start))
    start, end = _at_least_zero(start), _at_least_zero(end)
    if is_number(start) and is_number(end):
        start, end = sorted((start, end), key=lambda bound: bound.value)
    elif start != ZERO:
        start, end = (make("minmax", start, end, value=which) for which in ("min", "max"))
    return make("substring", value, start, end)


def _substr(value: Term, start: Term, length: Term | None = None) -> Term:
    if length and is_number(start) and start.value >= 0:
        return make("substring", value, start, make("add", start, _at_least_zero(length)))
    rest = make("substring", value, number(start))
    return make("substring", rest, ZERO, _at_least_zero(length)) if length else rest


def _char_at(value: Term, at: Term = ZERO) -> Term:
    return make(
        "substring", value, _at_least_zero(at), _at_least_zero(make("add", number(at), ONE))
    )


def _at(value: Term, at: Term) -> Term:
    from_end = make("sub", make("length", value), make("mul", const(-1), number(at)))
    return make("index", value, cond(make("lt", at, ZERO), from_end, at))


def _split(value: Term, separator: Term, limit: Term | None = None) -> Term:
    if separator.op != "regex":
        pieces = items_of(text(value)) if separator == BLANK else make("split", value, separator)
    elif group_count(separator.value[0]):
        raise NoRuleError("split() by a pattern that captures is not supported; write (?:…)")
    else:
        pieces = make("pieces", value, separator)
    return make("slice", pieces, ZERO, limit) if limit else pieces


def _pattern(pattern: Term) -> Term:
    return pattern if pattern.op == "regex" else regex_of(pattern)


def _match(value: Term, pattern: Term) -> Term:
    if "g" not in _pattern(pattern).value[1]:
        return make("match", value, _pattern(pattern))
    found = make("matches", value, pattern)
    return unless_empty(found, found, NULL)


def _join(items: Term, separator: Term = const(",")) -> Term:  # noqa: B008
    return make("join", items, text(separator))


def _pad(side: str, value: Term, width: Term, filler: Term = const(" ")) -> Term:  # noqa: B008
    if type(width.value) is not int or not is_text(filler) or not 0 < width.value <= 1000:
        raise NoRuleError("padding is supported only with a constant width and filler")
    return make("pad", value, const((filler.value * width.value)[: width.value]), value=side)


def _fixed(value: Term, digits: Term = ZERO) -> Term:
    if type(digits.value) is not int or not 0 <= digits.value <= 15:
        raise NoRuleError("toFixed() is supported only with a constant number of digits")
    return make("fixed", number(value), digits)


def _date_part(name: str, date: Term) -> Term:
    part = make("date_part", date, value=name)
    return make("sub", part, ONE) if name in ("Month", "Day") else part  # These count from 1.


def _set_date_parts(first: int, date: Term, *given: Term) -> Term:
    parts = [_date_part(name, date) for name in DATE_PARTS]
    given = given[
        : (3 if first < 3 else 7) - first
    ]  # A setter takes the day's parts or the time's.
    parts[first : first + max(1, len(given))] = given or [UNDEFINED]
    changed = date_from(*parts)
    return array(changed, number(changed))


def _set_time(date: Term, time: Term) -> Term:
    changed = make("date", number(time))
    return array(changed, number(changed))


def _spliced(items: Term, start: Term, count: Term | None = None, *more: Term) -> Term:
    rest = make("slice", items, number(start))
    if not count:
        return array(make("slice", items, ZERO, number(start)), rest)
    count = _at_least_zero(count)
    kept = make("slice", items, ZERO, number(start)), array(*more), make("slice", rest, count)
    return array(make("concat", *kept), make("slice", rest, ZERO, count))


def _grown(items: Term) -> Term:
    return array(items, make("length", items))


def _iso_text(date: Term) -> Term:
    return make("date_text", date, value="%Y-%m-%dT%H:%M:%S.%LZ")


METHODS: dict[str, Callable[..., Term]] = {
    "toLowerCase": lambda value: make("case", value, value="lower"),
    "toUpperCase": lambda value: make("case", value, value="upper"),
    "trim": lambda value: make("trim", value, value="both"),
    "trimStart": lambda value: make("trim", value, value="start"),
    "trimEnd": lambda value: make("trim", value, value="end"),
    "substring": _substring,
    "substr": _substr,
    "slice": _slice,
    "charAt": _char_at,
    "at": _at,
    "indexOf": lambda value, sought, *start: make("index_of", value, sought, *start[:1]),
    "includes": lambda value, sought: make("includes", value, sought),
    "has": lambda items, sought: make("includes", items, sought),
    "startsWith": lambda value, start: make("starts", value, text(start)),
    "endsWith": lambda value, end: make("ends", value, text(end)),
    "localeCompare": lambda value, other: make("compare", value, other),
    "split": _split,
    "match": _match,
    "test": lambda pattern, value: make("test", text(value), _pattern(pattern)),
    "exec": lambda pattern, value: make("match", text(value), _pattern(pattern)),
    "search": lambda value, pattern: make("search", value, _pattern(pattern)),
    "padStart": partial(_pad, "start"),
    "padEnd": partial(_pad, "end"),
    "concat": _concat,
    "join": _join,
    "flat": flattened,
    "values": lambda items: items,
    "toReversed": lambda items: make("reverse", items),
    "toString": lambda value: make("to_string", value),
    "toFixed": _fixed,
    "toNumber": lambda value: make("double", value),
    "valueOf": lambda value: (
        text(value) if kinds_of(value) & {"string", "objectId"} else number(value)
    ),
    "getTime": number,
    "getTimestamp": lambda identifier: make("date", identifier),
    "toISOString": _iso_text,
    "toJSON": _iso_text,
    **{
        f"get{zone}{name}": partial(_date_part, name)
        for name in (*DATE_PARTS, "Day")
        for zone in ("", "UTC")
    },
}
# Each gives an array of two: what the receiver becomes, and the call's result.
CHANGING: dict[str, Callable[..., Term]] = {
    "push": lambda items, *more: _grown(make("concat", items, array(*more))),
    "unshift": lambda items, *more: _grown(make("concat", array(*more), items)),
    "pop": lambda items: array(make("slice", items, ZERO, const(-1)), last_of(items)),
    "shift": lambda items: array(make("slice", items, ONE), make("index", items, ZERO)),
    "reverse": lambda items: array(*[make("reverse", items)] * 2),
    "fill": lambda items, value: array(*[over("map", items, lambda _: value)] * 2),
    "splice": _spliced,
    "setTime": _set_time,
    "add": lambda items, item: array(*[make("union", items, array(item))] * 2),
    **{
        f"set{zone}{name}": partial(_set_date_parts, at)
        for at, name in enumerate(DATE_PARTS)
        for zone in ("", "UTC")
    },
}
_EACH = "for (let i = 0; i < xs.length; i++)"
_CALL = "f.call(self, xs[i], i, xs)"
IN_JAVASCRIPT = {
    "forEach": f"(xs, f, self) => {{ {_EACH} {_CALL}; }}",
    "map": f"(xs, f, self) => {{ const ys = []; {_EACH} ys.push({_CALL}); return ys; }}",
    "filter": f"(xs, f, self) => {{ const ys = []; {_EACH} if ({_CALL}) ys.push(xs[i]);"
    " return ys; }",
    "flatMap": "(xs, f, self) => xs.map(f, self).flat()",
    "some": "(xs, f, self) => xs.filter(f, self).length > 0",
    "every": "(xs, f, self) => !xs.some((x, i) => !f.call(self, x, i, xs))",
    "find": "(xs, f, self) => xs.filter(f, self)[0]",
    "findIndex": "(xs, f, self) => xs.map((x, i) => !!f.call(self, x, i, xs)).indexOf(true)",
    "reduce": f"(xs, f, total) => {{ {_EACH} total = f(total, xs[i], i, xs); return total; }}",
    "reduce from first": "(xs, f) => { let total = xs[0];"
    " for (let i = 1; i < xs.length; i++) total = f(total, xs[i], i, xs); return total; }",
}
STOPPING_EARLY = ("some", "every", "find", "findIndex")
# A Map is taken as an object, so its keys as text.
OF_MAPS = {
    "get": "(map, name) => map[name]",
    "set": "(map, name, value) => { map[name] = value; return map; }",
    "has": "(map, name) => name in map",
    "keys": "map => Object.keys(map)",
    "values": "map => Object.values(map)",
    "entries": "map => Object.entries(map)",
    "forEach": "(map, f) => { for (const [name, value] of map) f(value, name, map); }",
}
