import pytest

from tests.conformance import check

WAITING = {
    "sort_indexed_limit",
    "out_replace_keeps_indexes",
    "out_unique_index_violation",
    "stored_function_updated",
    "query_expr",
}
CASES = check.load_cases(families=["tutorial", "mapreduce", "departures"])


@pytest.mark.parametrize("case", [case for case in CASES if case.name not in WAITING], ids=repr)
def test_conformance(case):
    check.run_case(case)
