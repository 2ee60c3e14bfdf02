"""BSON values for property tests."""

import bson
from bson import Binary, Code, Decimal128, Int64, MaxKey, MinKey, ObjectId, Regex, Timestamp
from bson.codec_options import CodecOptions, DatetimeConversion
from hypothesis import strategies as st

from mapfold.core.values.types import date_at

ANY_DATE = CodecOptions(datetime_conversion=DatetimeConversion.DATETIME_AUTO)

texts = st.text(max_size=6) | st.sampled_from(['"$oid":', "3.0,", '":1}', "\0", "a\nb"])
names = st.text(
    st.characters(codec="utf-8", exclude_characters="\0"), max_size=4
) | st.sampled_from(
    ["10", "2", "$date", "$$x", "__proto__", "a.b", "constructor", "$missing", 'q"']
)
numbers = st.one_of(
    st.integers(-(2**31), 2**31 - 1),
    st.integers(-(2**63), 2**63 - 1).map(Int64),
    st.floats(),
    st.integers(-3, 3).map(float),
    st.decimals(-(10**20), 10**20, places=3).map(Decimal128),
)
scalars = st.one_of(
    st.none(),
    st.booleans(),
    numbers,
    texts,
    st.binary(min_size=12, max_size=12).map(ObjectId),
    st.integers(-(2**63), 2**63 - 1).map(date_at),
    st.integers(0, 2**41).map(date_at),
    st.binary(max_size=5),
    st.builds(Binary, st.binary(max_size=5), st.sampled_from([1, 5, 128])),
    st.builds(Regex, st.sampled_from(["^a", "a/b", "(?i)x", ""]), st.sampled_from(["", "i", "mx"])),
    st.builds(Timestamp, st.integers(0, 2**32 - 1), st.integers(0, 2**32 - 1)),
    st.sampled_from([MinKey(), MaxKey(), Code("function () {}"), Code("f", {"x": 1})]),
)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=8,
)
documents = st.dictionaries(names.filter(lambda name: name != "_id"), values, max_size=4)


def as_bson(value):
    """Bytes that are equal exactly when the values, their types and their order are."""
    return bson.encode({"value": _with_one_nan(value)}, codec_options=ANY_DATE)


def _with_one_nan(value):
    if isinstance(value, dict):
        return {name: _with_one_nan(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_one_nan(item) for item in value]
    return float("nan") if isinstance(value, float) and value != value else value
