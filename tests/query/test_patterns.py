import pytest

from mapfold import Error
from mapfold.core.query.patterns import compiled, occurs


@pytest.mark.parametrize(
    ("pattern", "options", "matching", "other"),
    [
        (r"^\w+$", "", "a_1", "é"),
        (r"^[\W]$", "", "é", "a"),
        (r"^\d$", "", "1", "\N{ARABIC-INDIC DIGIT ONE}"),
        (r"caf\b", "", "café", "cafe"),
        ("É", "i", "é", "e"),
        (r"\Qa.b\E", "", "a.b", "axb"),
        (r"\x{e9}", "", "é", "e"),
        (r"a\z", "", "a", "a\n"),
        (r"a\Z", "", "a\n", "a\nb"),
        ("^a{e}$", "", "a{e}", "b"),
        (r"^[]\d]+$", "", "]1", "d"),
        (r"(?<x>.)\k<x>", "", "aa", "ab"),
    ],
)
def test_patterns_mean_what_they_do_in_pcre(pattern, options, matching, other):
    assert occurs(compiled(pattern, options), matching)
    assert not occurs(compiled(pattern, options), other)


def test_a_catastrophic_pattern_is_given_up():
    with pytest.raises(Error, match="takes too long"):
        occurs(compiled("^(a|aa)+$", ""), "a" * 80 + "!")
