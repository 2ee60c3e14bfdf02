"""Accumulators: what each takes from a document, and makes of a group's values."""

from __future__ import annotations

import heapq
from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import Any

from bson import Code
from msgspec import Struct

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.source import check_function
from mapfold.core.query.context import Context
from mapfold.core.query.expressions.compiled import Expression, applied, constant
from mapfold.core.query.expressions.objects import merged_documents
from mapfold.core.query.expressions.operands import (
    array,
    as_document,
    numbers_among,
    or_null,
    without_nulls,
    wrong,
)
from mapfold.core.query.expressions.parsing import parse_expression, scope_of
from mapfold.core.query.expressions.percentiles import Percentiles
from mapfold.core.query.pipeline import arguments
from mapfold.core.query.pipeline.selecting import parse_sort
from mapfold.core.store.batches import union
from mapfold.core.values import numbers
from mapfold.core.values.order import distinct_by_key, sort_key
from mapfold.core.values.types import MISSING, is_number, whole

Values = list[Any]


class Accumulator(Struct, frozen=True):
    """A compiled accumulator. `shrink` drops the values that can no longer matter to `finish`.

    Both also get the `parameter`, such as `n`, which is evaluated on the group's key.
    """

    argument: Expression
    finish: Callable[[Values, Any], Any]
    shrink: Callable[[Values, Any], Values] = lambda values, parameter: values
    parameter: Expression = constant(None)


Build = Callable[[Any, Context], Accumulator]


def parse_accumulator(field: str, spec: Any, context: Context) -> Accumulator:
    if type(spec) is not dict or not next(iter(spec), "").startswith("$"):
        raise wrong(40234, f"the field {field}", "an accumulator, such as {$sum: 1}", spec)
    if "." in field or field.startswith("$"):
        message = f"the name {field} cannot hold a dot or start with $"
        raise Error(40235 if "." in field else 40236, message)
    if len(spec) > 1:
        raise Error(40238, f"the field {field} can have only one accumulator")
    [(name, operand)] = spec.items()
    if type(operand) is list:
        raise Error(40237, f"as an accumulator, {name} takes one operand and not an array of them")
    if name not in ACCUMULATORS:
        raise Error(15952, f"unknown accumulator: {name}")
    return ACCUMULATORS[name](operand, context)


def _plain(finish: Callable[[Values], Any], shrink: Callable[[Values], Values]) -> Build:
    """`finish` gets values that have been through `shrink`."""
    return lambda spec, context: Accumulator(
        parse_expression(spec, context),
        lambda values, _: finish(shrink(values)),
        lambda values, _: shrink(values),
    )


def _present(values: Values) -> Values:
    return [value for value in values if value is not MISSING]


def _extremes(pick: Callable[..., Values]) -> Callable[[Values, int], Values]:
    def extremes(values: Values, count: int) -> Values:
        values = without_nulls(values)
        kinds = set(map(type, values))
        is_plain = kinds == {str} or (kinds <= {int, float} and all(v == v for v in values))
        return pick(count, values, key=None if is_plain else sort_key)

    return extremes


_least, _greatest = _extremes(heapq.nsmallest), _extremes(heapq.nlargest)


def _single(values: Values) -> Any:
    return or_null(values[0]) if values else None


def _count(spec: Any, context: Context) -> Accumulator:
    if spec != {}:
        raise wrong(ErrorCode.TypeMismatch, "$count", "{}", spec)
    return ACCUMULATORS["$sum"](1, context)


def _how_many(name: str, spec: Any, context: Context) -> Expression:
    def checked(value: Any) -> int:
        if (number := whole(value)) is None or number <= 0:
            code = 5787902 if not is_number(value) else 5787903 if number is None else 7548606
            raise wrong(code, name, "an n that is a whole number of 1 or more", value)
        return min(number, 2**53)

    return applied(checked, parse_expression(spec, context))


def _several(name: str, pick: Callable[[Values, int], Values]) -> Build:
    def build(spec: Any, context: Context) -> Accumulator:
        code = 5787900 if name in ("$minN", "$maxN") else 5787801
        arguments.options(spec, code, name, "n input", unknown=5787901, absent=(5787906, 5787907))
        return Accumulator(
            parse_expression(spec["input"], context),
            lambda values, count: list(map(or_null, pick(values, count))),
            pick,
            _how_many(name, spec["n"], context),
        )

    return build


def _ranked(name: str) -> Build:
    """`$top`, `$bottom` and their N forms. A value is a pair of a sort key and an output."""
    is_single = not name.endswith("N")

    def pick(pairs: Values, count: int) -> Values:
        ordered = sorted(pairs, key=itemgetter(0))
        return ordered[:count] if name.startswith("$top") else ordered[-count:]

    def finish(pairs: Values, count: int) -> Any:
        outputs = [or_null(output) for _, output in pick(pairs, count)]
        return _single(outputs) if is_single else outputs

    def build(spec: Any, context: Context) -> Accumulator:
        required = "output sortBy" if is_single else "n output sortBy"
        absent = (5788004, 5788005) if is_single else (5788003, 5788004, 5788005)
        arguments.options(spec, 5788001, name, required, unknown=5788002, absent=absent)
        order = parse_sort(as_document(spec["sortBy"], 10065, f"{name}'s sortBy"), name)
        output = parse_expression(spec["output"], context)
        pair = Expression(
            lambda document, variables: (order.key(document), output.evaluate(document, variables)),
            union(order.fields, output.fields),
        )
        return Accumulator(pair, finish, pick, _how_many(name, spec.get("n", 1), context))

    return build


def parse_percentiles(name: str, spec: Any, context: Context) -> Percentiles:
    return Percentiles.parse(
        name, spec, scope_of(context), 7436100 if name == "$median" else 7429703
    )


def _percentiles(name: str) -> Build:
    def build(spec: Any, context: Context) -> Accumulator:
        parsed = parse_percentiles(name, spec, context)
        return Accumulator(parsed.input, lambda values, _: parsed.of(values))

    return build


def _scripted(spec: Any, context: Context) -> Accumulator:
    """`$accumulator`. A group is never split, so `merge` is never called."""
    name = "$accumulator"
    required, optional = "init accumulate accumulateArgs merge lang", "initArgs finalize"
    arguments.options(spec, 4544703, name, required, optional, unknown=4544706, absent=4544707)
    if spec["lang"] != "js":
        raise wrong(4544705, name, "lang: 'js'", spec["lang"])
    functions = {}
    for part in spec.keys() & {"init", "accumulate", "merge", "finalize"}:
        if type(spec[part]) not in (str, Code):
            raise wrong(4544702, name, f"a function as {part}", spec[part])
        check_function(part, str(spec[part]))
        functions[part] = context.functions.bind(part, str(spec[part]))

    def call(part: str, *values: Any) -> Any:
        return functions[part](None, list(values))

    def finish(values: Values, initial: Any) -> Any:
        state = call("init", *array(initial, 4544711, "initArgs"))
        for each in values:
            state = call("accumulate", state, *array(each, 4544712, "accumulateArgs"))
        return or_null(call("finalize", state) if "finalize" in spec else state)

    return Accumulator(
        parse_expression(spec["accumulateArgs"], context),
        finish,
        parameter=parse_expression(spec.get("initArgs", []), context),
    )


ACCUMULATORS: dict[str, Build] = {
    "$sum": _plain(numbers.total, numbers_among),
    "$avg": _plain(numbers.mean, numbers_among),
    "$stdDevPop": _plain(partial(numbers.deviation, is_sample=False), numbers_among),
    "$stdDevSamp": _plain(partial(numbers.deviation, is_sample=True), numbers_among),
    "$count": _count,
    "$min": _plain(_single, lambda values: _least(values, 1)),
    "$max": _plain(_single, lambda values: _greatest(values, 1)),
    "$first": _plain(_single, lambda values: values[:1]),
    "$last": _plain(_single, lambda values: values[-1:]),
    "$push": _plain(list, _present),
    "$addToSet": _plain(list, lambda values: list(distinct_by_key(_present(values)).values())),
    "$mergeObjects": _plain(_single, lambda values: [merged_documents(values, 5911200)]),
    "$minN": _several("$minN", _least),
    "$maxN": _several("$maxN", _greatest),
    "$firstN": _several("$firstN", lambda values, count: values[:count]),
    "$lastN": _several("$lastN", lambda values, count: values[-count:]),
    **{name: _ranked(name) for name in ("$top", "$topN", "$bottom", "$bottomN")},
    **{name: _percentiles(name) for name in ("$median", "$percentile")},
    "$accumulator": _scripted,
}
