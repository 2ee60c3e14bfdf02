from datetime import UTC, datetime, timedelta, timezone
from fractions import Fraction
from itertools import pairwise

import pytest
from bson import Decimal128, Int64, MaxKey, MinKey, ObjectId, Regex, Timestamp
from hypothesis import assume, given

from mapfold import Error
from mapfold.core.javascript.literal import parse_document, parse_literal
from mapfold.core.javascript.notation import shell_text
from mapfold.core.values.order import NAN_KEY, compare, inverted, sort_key
from mapfold.core.values.stored import canonical, decode, encode
from mapfold.core.values.types import exact
from tests import strategies
from tests.strategies import as_bson


@given(strategies.values)
def test_the_stored_form_loses_nothing(value):
    assert as_bson(decode(encode(value))) == as_bson(value)


@given(strategies.values)
def test_shell_text_reads_back_as_the_same_value(value):
    assert as_bson(parse_literal(shell_text(value))) == as_bson(value)


@given(strategies.numbers, strategies.numbers)
def test_numbers_of_any_type_compare_by_their_exact_value(left, right):
    assume(all(sort_key(n) != NAN_KEY and abs(exact(n)) != float("inf") for n in (left, right)))
    difference = Fraction(exact(left)) - Fraction(exact(right))
    assert compare(left, right) == (difference > 0) - (difference < 0)


@given(strategies.values, strategies.values)
def test_inverted_keys_sort_the_other_way(left, right):
    low, high = sort_key(left), sort_key(right)
    assert (low < high) == (inverted(low) > inverted(high))


def test_types_sort_as_in_mongodb():
    ascending = [
        *(MinKey(), None, float("nan"), float("-inf"), Decimal128("0.1"), 0.1, Int64(2**53 + 1)),
        *("", "a", {}, {"a": 1}, [], [1], b"z", b"aa", ObjectId("0" * 24), False, True),
        *(datetime(1960, 1, 1), datetime(2020, 1, 1), Timestamp(1, 1), Regex("a"), MaxKey()),
    ]
    assert all(compare(low, high) == -1 for low, high in pairwise(ascending))


def test_a_date_with_a_zone_is_kept_as_utc_to_the_millisecond():
    local = datetime(2025, 1, 1, 2, 0, 0, 123456, timezone(timedelta(hours=2)))
    assert canonical(local).replace(tzinfo=UTC) == local.replace(microsecond=123000)


@pytest.mark.parametrize("value", [2**63, {"a\0": 1}, {1: 1}, "\ud800", object(), {1, 2}])
def test_what_bson_cannot_hold_is_refused(value):
    with pytest.raises(Error):
        encode(value)


@pytest.mark.parametrize("text", ["{a: }", "{a: b}", "[1]", "{a: f()}", "{a: ObjectId('x')}"])
def test_text_that_is_no_document_is_refused(text):
    with pytest.raises(Error):
        parse_document(text)
