import math
import random
from datetime import datetime

import pytest
from bson import Decimal128, Int64

from mapfold.core.browsing.layout import ColumnLayout
from mapfold.core.browsing.styles import ColumnStyle


def shown(values, column=("n",)):
    return list(map(ColumnStyle.of(column).including(values).text, values))


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([64.5, 5, 1204.256, math.nan], ["64.50", "5.00", "1,204.26", "NaN"]),
        ([0.5, 2.0], ["0.5", "2.0"]),
        ([0.012345678, 0.001], ["0.01235", "0.00100"]),
        ([100.25, -4e-7, 0.0], ["100.25", "-4e-07", "0.00"]),
        ([Int64(2**63 - 1), 0.5], ["9,223,372,036,854,775,807.0", "0.5"]),
        ([1e300, 3.0], ["1e+300", "3"]),
        ([Decimal128("0.10"), Decimal128("1E-6000")], ["0.1000", "1e-6000"]),
        ([Decimal128("9E+6000"), Decimal128("NaN")], ["9e+6000", "NaN"]),
        ([1999, 2025], ["1999", "2025"]),
        (["3", "3rd", "true", " ", "-1.5e3"], ['"3"', "3rd", '"true"', '" "', '"-1.5e3"']),
        ([3, "three", None, ""], ["3", '"three"', "null", '""']),
        ([datetime(2025, 1, 2)], ["2025-01-02"]),
        ([datetime(25, 1, 2), datetime(2025, 1, 2, 3)], ["0025-01-02 00:00", "2025-01-02 03:00"]),
        ([datetime(2025, 1, 2, 0, 0, 0, 6000)], ["2025-01-02 00:00:00"]),
    ],
)
def test_a_column_shows_its_values_alike(values, texts):
    assert shown(values) == texts


def test_numbers_that_are_names_have_no_commas():
    columns = [("_id",), ("zip",), ("a", "orderId"), ("Order No.",), ("paid",)]
    assert [shown([10462], column)[0] for column in columns] == [*["10462"] * 4, "10,462"]


def test_rounding_stays_close_and_never_makes_zero():
    chance = random.Random(1)
    for _ in range(300):
        values = [chance.uniform(-1, 1) * 10.0 ** chance.randint(-20, 20) for _ in range(4)]
        for value, text in zip(values, shown(values), strict=True):
            assert (read := float(text.replace(",", ""))) != 0
            assert read == pytest.approx(value, abs=0.005, rel=0.001)


def test_a_layout_holds_for_columns_that_come_and_go():
    key, a, b, c, late = ("_id",), ("a",), ("b",), ("c.d",), ("late",)
    layout = ColumnLayout(hidden={b}, widths={a: 120})
    layout.move(c, a, [a, key, b, c])
    layout = ColumnLayout.from_json(layout.to_json())
    assert layout.shown([late, a, b, c, key]) == [key, c, a, late]
    layout.move(a, key, [key, a])
    assert layout.shown([key, c, a]) == [a, key, c]
    assert (layout.is_pinned(a), layout.widths, layout.shown([b])) == (True, {a: 120}, [b])


def test_text_with_a_space_at_an_end_is_quoted():
    assert shown(["a b", "a ", " a", "a\u00a0"]) == ["a b", '"a "', '" a"', '"a\u00a0"']
