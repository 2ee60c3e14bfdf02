"""Spellings that are easily misread."""

from datetime import datetime

import pytest

from mapfold import Error
from mapfold.core.javascript.literal import parse_literal


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (r'"\101\0\8"', "A\08"),
        ('"a\\\r\nb\\\u2028c"', "abc"),
        ("`a\r\nb`", "a\nb"),
        (r"{\u0061: 1, 2.5: 2}", {"a": 1, "2.5": 2}),
        ("new Date(99, 0)", datetime(1999, 1, 1)),
    ],
)
def test_a_literal_means_what_javascript_means(text, value):
    assert parse_literal(text) == value


@pytest.mark.parametrize(
    "text", ["[1,,2]", "{1e3: 1}", "{[null]: 1}", "'\ud800'", "ObjectId``", "Timestamp(1.5, 0)"]
)
def test_a_doubtful_literal_is_refused(text):
    with pytest.raises(Error):
        parse_literal(text)
