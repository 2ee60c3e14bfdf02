import pytest

from tests.conformance import check


@pytest.mark.parametrize("case", check.load_cases(), ids=repr)
def test_conformance(case):
    check.run_case(case)
