from datetime import datetime

import pytest
from bson import Decimal128, Int64, ObjectId

from mapfold.core.editing.ambiguity import AmbiguityError
from mapfold.core.editing.value_kinds import KINDS, UNREADABLE, kind_of, reads_like

DAY = datetime(2024, 3, 6)


def read(text, like):
    return KINDS[kind_of(like)].read(text, like)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("£99.50", 99.5),
        (" 1,300.5 ", 1300.5),
        ("1.300", 1.3),
        ("$5", 5.0),
        ("1,200,300", Int64(1200300)),
        ("€1.234,56", Decimal128("1234.56")),
        ("6 Mar 2024", DAY),
        ("3/3/2024", datetime(2024, 3, 3)),
        ("N", False),
        (f"ObjectId('{'a' * 24}')", ObjectId("a" * 24)),
    ],
)
def test_a_cell_takes_what_convert_type_does(text, value):
    assert (read(text, value), type(read(text, value))) == (value, type(value))


@pytest.mark.parametrize(
    ("text", "like", "cause"), [("1,300", 1, "1300 or 1.3"), ("6/3/2024", DAY, "6 March 2024")]
)
def test_two_readings_are_refused_with_the_cause(text, like, cause):
    with pytest.raises(AmbiguityError, match=cause):
        read(text, like)
    assert reads_like(text, like)


@pytest.mark.parametrize("text", ["", " ", "£", "-", "()", "£()", "tbc", "9" * 20, "31 Feb 2024"])
@pytest.mark.parametrize("like", [1, DAY, True])
def test_other_text_is_refused(text, like):
    with pytest.raises(UNREADABLE):
        read(text, like)


def test_an_amount_is_stray_text_and_a_code_is_not():
    assert [reads_like(text, 1, plainly=True) for text in ("£45", "007")] == [False, True]
