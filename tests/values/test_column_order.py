import orjson
from hypothesis import given
from hypothesis import strategies as st

from mapfold.core.values.column_order import sort_keys
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import canonical, encode
from tests import strategies


@given(st.lists(strategies.values, max_size=6))
def test_a_column_has_the_keys_of_its_values(values):
    column = canonical([*values, *({"a": value, "b": 1} for value in values)])
    assert sort_keys(orjson.loads(encode(column))) == list(map(sort_key, column))
