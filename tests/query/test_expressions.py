import copy
import math
from datetime import datetime
from fractions import Fraction
from random import Random

import pytest
from bson import Decimal128, Int64
from hypothesis import given
from hypothesis import strategies as st

import mapfold
from mapfold.core.javascript.literal import parse_literal
from mapfold.core.javascript.notation import shell_text
from mapfold.core.query.context import Context
from mapfold.core.query.expressions import clock
from mapfold.core.query.expressions.parsing import parse_expression
from mapfold.core.values import numbers
from mapfold.core.values.types import MISSING
from mapfold.core.watch import Watch
from tests.differential.kinds import expressions as generated

DOCUMENT = {"n": 5, "text": "héllo", "items": [{"a": 1}, {"b": 2}, 3, {"a": [4]}]}
NEW_YORK = 'timezone: "America/New_York"'


@pytest.fixture
def context():
    return Context(None, "test", Watch())


def value_of(text, context):
    return parse_expression(parse_literal(text), context).evaluate(DOCUMENT, {})


@pytest.mark.parametrize(
    ("spec", "wanted"),
    [
        ('"$items.a"', "[1, [4]]"),
        ('{a: "$absent", b: ["$absent"], c: "$$REMOVE"}', "{b: [null]}"),
        ("{$add: [2147483647, 1]}", "NumberLong(2147483648)"),
        ("{$add: [2147483647, 1, -5]}", "2147483643"),
        ("{$multiply: [NumberLong('9223372036854775807'), 2]}", "18446744073709551616.0"),
        ("{$add: [NumberDecimal('1.0'), 2.5]}", "NumberDecimal('3.50000000000000')"),
        ("{$mod: [-7, 2]}", "-1"),
        ("{$round: [2.5]}", "2.0"),
        ('{$lt: ["$absent", null]}', "true"),
        ('{$cond: ["$n", 1, {$divide: ["$n", 0]}]}', "1"),
        ('{$dateToString: {date: new Date(0), format: "%Y", onNull: {$size: "$n"}}}', '"1970"'),
        ('{$multiply: ["$absent", {$divide: ["$n", 0]}]}', "null"),
        ('{$toUpper: "$text"}', '"HéLLO"'),
        ('{$indexOfCP: ["$text", "llo", 0, 3]}', "2"),
        (
            '{$regexFind: {input: "$text", regex: /l(x)?/}}',
            '{match: "l", idx: 2, captures: [null]}',
        ),
        ('{$let: {vars: {CURRENT: {n: 7}}, in: ["$n", "$$ROOT.n"]}}', "[7, 5]"),
        ('{$toDate: ObjectId("7fffffff0000000000000000")}', 'ISODate("2038-01-19T03:14:07Z")'),
        ('{$toDate: ObjectId("800000000000000000000000")}', 'ISODate("1901-12-13T20:45:52Z")'),
        ('{$year: ObjectId("ffffffff0000000000000000")}', "1969"),
        ('{$toDate: "5 Mar 2021 7:05 pm"}', 'ISODate("2021-03-05T19:05:00Z")'),
        ('{$isoWeekYear: ISODate("2021-01-01")}', "NumberLong(2020)"),
        (
            '{$dateAdd: {startDate: ISODate("2020-01-31"), unit: "month", amount: 1}}',
            'ISODate("2020-02-29")',
        ),
        (
            f'{{$dateFromString: {{dateString: "2021-11-07 01:30", {NEW_YORK}}}}}',
            'ISODate("2021-11-07T06:30:00Z")',
        ),
        (
            '{$dateAdd: {startDate: ISODate("2021-11-06T05:30:00Z"), unit: "day", amount: 1,'
            f"{NEW_YORK}}}}}",
            'ISODate("2021-11-07T05:30:00Z")',
        ),
    ],
)
def test_answers(context, spec, wanted):
    assert shell_text(value_of(spec, context)) == shell_text(parse_literal(wanted))


def doubling(start, step):
    return f"{{$reduce: {{input: {{$range: [0, 60]}}, initialValue: {start}, in: {step}}}}}"


@pytest.mark.parametrize(
    ("spec", "code", "named"),
    [
        ("{$nonsense: 1}", 168, "$nonsense"),
        ('{$meta: "textScore"}', 115, "$meta"),
        ('{$sin: NumberDecimal("1")}', 115, "$sin"),
        ('"$$nobody"', 17276, "nobody"),
        ('{$size: "$text"}', 17124, "héllo"),
        ('{$hour: {date: new Date(0), timezone: "../x"}}', 40485, "../x"),
        ("{$range: [0, 2000000000]}", 146, "$range"),
        (doubling('"ab"', '{$concat: ["$$value", "$$value"]}'), 146, "$concat"),
        (doubling("[1]", '{$concatArrays: ["$$value", "$$value"]}'), 146, "$concatArrays"),
        (doubling("1", '["$$value", "$$value"]'), 146, "$reduce"),
        ("{$map: {input: {$range: [0, 9999]}, in: {$range: [0, 999999]}}}", 146, "$map"),
    ],
)
def test_refusals_name_their_cause(context, spec, code, named):
    with pytest.raises(mapfold.Error) as caught:
        value_of(spec, context)
    assert caught.value.code == code
    assert named in caught.value.message


def test_deep_nesting_is_refused(context):
    spec = "$n"
    for _ in range(1000):
        spec = {"$not": spec}
    with pytest.raises(mapfold.Error, match="nested too deeply"):
        parse_expression(spec, context)


@pytest.mark.parametrize(
    ("spec", "fields"),
    [
        ({"$add": ["$a.b", "$$ROOT.c", 1]}, {"a", "c"}),
        ({"$map": {"input": "$a", "in": ["$$this.x", "$b"]}}, {"a", "b"}),
        (["$a", "$$CURRENT"], None),
    ],
)
def test_fields_read(context, spec, fields):
    assert parse_expression(spec, context).fields == fields


def test_variables_are_read_late_and_the_inner_one_wins(context):
    context.variables = {"x": 1, "y": 1}
    expression = parse_expression(["$$x", "$$y"], context, frozenset({"y"}))
    context.variables["x"] = 2
    assert expression.evaluate({}, {"y": 3}) == [2, 3]


def test_now_is_one_moment_and_rand_is_not_one_number(context):
    now = value_of('"$$NOW"', context)
    assert type(now) is datetime
    random = parse_expression({"$multiply": [{"$rand": {}}, 2]}, context)
    assert len({random.evaluate({}, {}) for _ in range(2000)}) > 1900
    assert value_of('"$$NOW"', context) == now


def test_a_loop_can_be_stopped(context):
    context.watch.cancel()
    with pytest.raises(mapfold.Error, match="stopped"):
        value_of('{$filter: {input: "$items", cond: true}}', context)


def outcome(spec, context, document):
    try:
        value = parse_expression(spec, context).evaluate(document, {})
    except mapfold.Error as error:
        return error.code
    return value if value is MISSING else shell_text(value)


def test_an_expression_changes_nothing_and_reads_only_its_fields(context):
    for seed in range(150):
        collections, steps = generated.case(Random(seed))
        document = collections["c"][0]
        before = copy.deepcopy(document)
        for command in (step["command"] for step in steps if "pipeline" in step["command"]):
            spec = command["pipeline"][0]["$project"]["result"]
            if type(whole := outcome(spec, context, document)) is not int:
                fields = parse_expression(spec, context).fields & document.keys()
                assert outcome(spec, context, {name: document[name] for name in fields}) == whole
        assert shell_text(document) == shell_text(before)


@given(st.integers(-(2**62), 2**62), st.sampled_from(generated.ZONES))
def test_a_reading_leads_back_to_its_moment(moment, name):
    zone = clock.zone_of(name)
    reading = clock.read(moment, zone)
    assert clock.moment_at(reading.wall, zone, reading.offset) == moment


@given(st.lists(st.floats(-1e30, 1e30) | st.integers(-(2**63), 2**63 - 1).map(Int64)))
def test_a_total_is_rounded_once(values):
    assert numbers.total([0.0, *values]) == float(sum(map(Fraction, values)))


@pytest.mark.parametrize(
    ("values", "wanted"),
    [
        ([], 0),
        ([2**31 - 1, 1], Int64(2**31)),
        ([Int64(2**63 - 1), 1], 2.0**63),
        ([1e308, 1e308], math.inf),
        ([math.inf, -math.inf], math.nan),
        ([Decimal128("0.10"), 1], Decimal128("1.10")),
    ],
)
def test_a_total_widens(values, wanted):
    assert repr(numbers.total(values)) == repr(wanted)
