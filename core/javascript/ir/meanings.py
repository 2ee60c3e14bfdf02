"""What each operation computes from its operands' values, as plainly as Python can say it."""

from __future__ import annotations

import json
import math
import operator
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import partial, reduce
from typing import Any

from mapfold.core.javascript.builtins import INHERITED, OBJECT_MEMBERS
from mapfold.core.javascript.ir.operations import DATE_PARTS, PRIMITIVE
from mapfold.core.javascript.ir.patterns import SPACE, portable
from mapfold.core.javascript.ir.reading.guards import is_plain_name
from mapfold.core.javascript.ir.shapes import kind_of
from mapfold.core.values.types import MISSING, date_at, milliseconds

_DECIMAL = re.compile(r"[+-]?(Infinity|(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)", re.ASCII)
_LEADING = {"int": re.compile(r"[+-]?\d+", re.ASCII), "float": _DECIMAL}
_FORMATS = {"FullYear": "%Y", "Month": "%m", "Date": "%d", "Day": "%w", "Hours": "%H"}
_FORMATS |= {"Minutes": "%M", "Seconds": "%S", "Milliseconds": "%L"}

_UNITS = ("days", "hours", "minutes", "seconds", "milliseconds")


class UndefinedError(Exception):
    """An operation met operands on which it is not defined, so only QuickJS has the answer."""


def require(condition: object) -> None:
    if not condition:
        raise UndefinedError


def _whole(number: float) -> int:
    require(number.is_integer())
    return int(number)


def _number(value: Any) -> float:
    if type(value) is str:
        digits = value.strip(SPACE) or "0"
        require(not re.match("0[xXoObB]", digits))
        return float(digits) if _DECIMAL.fullmatch(digits) else math.nan
    if kind_of(value) == "date":
        require(type(value) is datetime)
        return float(milliseconds(value))
    return math.nan if value is MISSING else float(value or 0) if value != 0 else float(value)


def _text(value: Any) -> str:
    require(kind_of(value) in PRIMITIVE)
    if type(value) is not float:
        words = {MISSING: "undefined", None: "null", True: "true", False: "false"}
        return str(words.get(value, value))
    if value == 0 or not math.isfinite(value):
        return str(Decimal(value + 0.0))
    require(1e-6 <= abs(value) < 1e21)
    return f"{Decimal(repr(value)).normalize():f}"


def _parse(form: str, value: Any) -> float:
    text = _text(value).lstrip(SPACE)
    require(not re.match("[+-]?0[xX]", text))
    return float(found[0]) if (found := _LEADING[form].match(text)) else math.nan


def _fixed(number: float, digits: float) -> str:
    require(abs(number) < 1e12)
    return f"{Decimal(number + 0.0).quantize(Decimal(10) ** -int(digits), ROUND_HALF_UP):f}"


def _math(name: str, number: float) -> float:
    if name in ("abs", "sqrt"):
        return abs(number) if name == "abs" else math.sqrt(number)
    whole = math.floor(number)
    wholes = {"floor": whole, "ceil": math.ceil(number), "trunc": math.trunc(number)}
    return math.copysign((wholes | {"round": whole + (number - whole >= 0.5)})[name], number)


def _divide(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def _extreme(which: str, numbers: list[Any]) -> float | None:
    require(all(type(each) is float for each in numbers))
    if any(map(math.isnan, numbers)):
        return math.nan
    best = min if which == "min" else max
    return best(numbers, key=lambda each: (each, math.copysign(1, each)), default=None)


def _compare(test: Callable[[Any, Any], bool], left: Any, right: Any) -> bool:
    are_text = type(left) is type(right) is str
    return test(left, right) if are_text else test(_number(left), _number(right))


def _equal(left: Any, right: Any) -> bool:
    require(kind_of(left) in PRIMITIVE or kind_of(right) in PRIMITIVE)
    return type(left) is type(right) and left == right


def _position(items: Any, sought: Any) -> float:
    require(type(sought) is str)
    return float(items.index(sought)) if sought in items else -1.0


def _index(owner: Any, key: Any) -> Any:
    if type(owner) is dict:
        require(_text(key) not in OBJECT_MEMBERS and "$ref" not in owner)
        return owner.get(_text(key), MISSING)
    require(type(key) is float)
    return owner[int(key)] if key in range(len(owner)) else MISSING


def _get(name: str, owner: Any) -> Any:
    require(type(owner) is dict or name not in INHERITED)
    return _index(owner, name) if type(owner) is dict else MISSING


def _cut(items: Any, start: float, end: float | None = None) -> Any:
    return items[_whole(start) : None if end is None else _whole(end)]


def _date_text(layout: str, date: Any) -> str:
    require(type(date) is datetime and date.year >= 1000)
    return str(date.strftime(layout.replace("%L", f"{date.microsecond // 1000:03}")))


def _date_from(year: float, month: float, *rest: float) -> datetime:
    years, months = divmod(_whole(year) * 12 + _whole(month) - 1, 12)
    require(year >= 1000)  # JavaScript takes the year 99 for 1999.
    amounts = dict(zip(_UNITS, map(_whole, rest), strict=False))
    return datetime(years, months + 1, 1) + timedelta(**amounts) - timedelta(days=bool(rest))


def _date_start(part: str, date: Any) -> datetime:
    require(type(date) is datetime and date.year >= 1000)
    kept = date.timetuple()[: DATE_PARTS.index(part) + 1]
    return _date_from(*map(float, (*kept, 1)[: max(2, len(kept))]))


def compiled(source: str, flags: str) -> re.Pattern[str]:
    if not (pattern := portable(source, flags)):
        raise UndefinedError
    return pattern


def replaced(text: str, regex: tuple[str, str], new: Callable[[Any], str]) -> str:
    pattern, result, done, start = compiled(*regex), "", 0, 0
    while start <= len(text) and (found := pattern.search(text, start)):
        groups = {"match": found[0], "captures": list(found.groups(MISSING))}
        result += text[done : found.start()] + new(groups | {"idx": float(found.start())})
        done = found.end()
        start = done + (not found[0]) if "g" in regex[1] else len(text) + 1
    return result + text[done:]


def _json(value: Any) -> str:
    match value:
        case dict():
            require(all(map(is_plain_name, value)))
            pairs = (f"{_json(k)}:{_json(v)}" for k, v in value.items() if v is not MISSING)
            return "{" + ",".join(pairs) + "}"
        case list():
            return "[" + ",".join(_json(None if x is MISSING else x) for x in value) + "]"
        case datetime():
            return _json(_date_text("%Y-%m-%dT%H:%M:%S.%LZ", value))
        case str():
            return json.dumps(value, ensure_ascii=False)
    return "null" if type(value) is float and not math.isfinite(value) else _text(value)


def _put_item(items: list[Any], at: float, value: Any) -> list[Any]:
    require(at in range(len(items) + 1))
    return [*items[: int(at)], value, *items[int(at) + 1 :]]


def _case(which: str, text: str) -> str:
    require(text.isascii())
    return text.lower() if which == "lower" else text.upper()


def _pad(side: str, text: str, filler: str) -> str:
    lacking = filler[: max(0, len(filler) - len(text))]
    return lacking + text if side == "start" else text + lacking


def _union(start: list[Any], more: list[Any]) -> list[Any]:
    return reduce(
        lambda all_, new: all_ if _position(all_, new) >= 0 else [*all_, new], more, start
    )


def _plus(left: Any, right: Any) -> Any:
    is_text = str in (type(left), type(right))
    return _text(left) + _text(right) if is_text else _number(left) + _number(right)


MEANINGS: dict[str, Callable[..., Any]] = {
    "not": operator.not_,
    "no_throw": bool,
    **dict.fromkeys(("parameter", "narrowed"), lambda detail, x: x),
    "truthy": lambda x: kind_of(x) not in PRIMITIVE or (x is not MISSING and x == x and bool(x)),
    "is": lambda kinds, x: kind_of(x) in kinds,
    "eq": _equal,
    **{name: partial(_compare, getattr(operator, name)) for name in ("lt", "le", "gt", "ge")},
    "typeof": lambda x: kind_of(x) if kind_of(x) in PRIMITIVE - {"null"} else "object",
    "is_ordered": lambda xs: all(type(x) is float and repr(x) not in ("nan", "-0.0") for x in xs),
    "is_plain_name": is_plain_name,
    **{name: getattr(operator, name) for name in ("add", "sub", "mul")},
    "div": _divide,
    "mod": math.fmod,
    "pow": lambda base, power: math.pow(base, _whole(power)),
    "plus": _plus,
    **dict.fromkeys(("number", "to_number"), _number),
    "math": _math,
    "int32": lambda x: float((int(x) + 2**31) % 2**32 - 2**31) if math.isfinite(x) else 0.0,
    "parse": _parse,
    "fixed": _fixed,
    "rounded": lambda number, digits: float(_fixed(number, digits)),
    "is_nan": lambda x: x != x,
    "is_integer": float.is_integer,
    "is_finite": math.isfinite,
    "sum": lambda numbers: reduce(operator.add, numbers, -0.0),
    "extreme": _extreme,
    "minmax": lambda which, *numbers: _extreme(which, [x for x in numbers if x is not None]),
    **dict.fromkeys(("text", "to_string"), _text),
    "concat_text": lambda *texts: "".join(texts),
    "json": _json,
    "case": _case,
    "trim": lambda end, text: {"start": text.lstrip, "end": text.rstrip}.get(end, text.strip)(
        SPACE
    ),
    **dict.fromkeys(("substring", "slice"), _cut),
    "pad": _pad,
    "starts": str.startswith,
    "ends": str.endswith,
    "split": str.split,
    "date": lambda x: date_at(_whole(_number(x))),
    "date_part": lambda part, date: float(_date_text(_FORMATS[part], date)) + (part == "Day"),
    "date_from": _date_from,
    "date_start": _date_start,
    "date_text": _date_text,
    "array": lambda *items: list(items),
    "concat": lambda *lists: [item for each in lists for item in each],
    "flat": lambda lists: [item for each in lists for item in each],
    "length": lambda items: float(len(items)),
    "index_of": _position,
    "includes": lambda items, sought: _position(items, sought) >= 0,
    "join": lambda xs, glue: glue.join("" if x is None or x is MISSING else _text(x) for x in xs),
    "reverse": lambda items: items[::-1],
    "key_order": list,
    "union": _union,
    "listed": lambda x: x if type(x) is list else [x],
    "range": lambda *bounds: list(map(float, range(*map(_whole, bounds)))),
    "object": lambda names, *values: dict(zip(names, values, strict=True)),
    "get": _get,
    "index": _index,
    "has": lambda owner, k: _text(k) in owner if type(owner) is dict else k in range(len(owner)),
    "put": lambda owner, name, value: owner | {name: value},
    "put_item": _put_item,
    "without": lambda owner, name: {k: v for k, v in owner.items() if k != name},
    "assign": operator.or_,
    "entries": lambda owner: [{"k": name, "v": value} for name, value in owner.items()],
    "from_entries": lambda entries: {each["k"]: each["v"] for each in entries},
}
