import pytest

from tests.fuzz import run


@pytest.mark.parametrize(
    ("kind", "cases"), [("literals", 3000), ("scripts", 50), ("messages", 1500)]
)
def test_only_a_right_value_or_an_error_comes_out(kind, cases):
    assert {run.outcome(kind, seed) for seed in range(cases)} == {"read", "refused"}
