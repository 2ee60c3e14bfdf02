import pytest

from tests.differential import run


@pytest.mark.parametrize("kind", run.KINDS)
def test_mapfold_answers_as_mongod_does(mongod, kind):
    with run.both_sides(mongod) as sides:
        reports = [run.difference(kind, seed, *sides) for seed in range(100)]
    assert [report for report in reports if report] == []
