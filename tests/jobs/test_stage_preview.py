"""One stage's input and output, which never writes."""

import pytest

from mapfold.core.jobs.pipelines import preview
from mapfold.core.jobs.pipelines.templates import TEMPLATES, new_stage
from mapfold.core.watch import Watch
from tests.jobs.scripts import ORDERS, contents, job_in


def previewed(workspace, stages, index):
    job = job_in(f"db.orders.aggregate([{stages}])")
    found = preview.preview_stage(workspace.database, job, index, Watch())
    assert contents(workspace.database) == {"test.orders": ORDERS}
    return found


def test_every_new_stage_gives_rows_at_once(workspace):
    listed = "{$set: {tags: ['a']}}"
    fields = previewed(workspace, listed, 0).output.fields
    for name in TEMPLATES.keys() - {"$skip"}:
        assert previewed(workspace, f"{listed}, {new_stage(name, fields)}", 1).output.count, name


def test_a_sample_is_taken_after_the_leading_filters(workspace, monkeypatch):
    monkeypatch.setattr(preview, "SAMPLE_SIZES", (2, 1))
    stages = "{$match: {region: 'N'}}, {$count: 'n'}, {$set: {n: {$size: '$n'}}}"
    first, second, third = (previewed(workspace, stages, index) for index in range(3))
    assert (first.sample, first.input.count, first.output.count) == (None, 5, 3)
    assert (second.sample, second.sampled_after, second.output.documents) == (2, 1, [{"n": 2}])
    assert third.error.details["stageIndex"] == 2


def test_a_slow_pipeline_gets_the_smaller_sample(workspace, monkeypatch):
    monkeypatch.setattr(preview, "SAMPLE_SIZES", (100, 1))
    monkeypatch.setattr(preview, "_SECONDS", (-1, 10))
    found = previewed(workspace, "{$match: {}}", 0)
    assert (found.sample, found.sampled_after, found.output.count) == (1, 0, 1)


@pytest.mark.parametrize("stages", ["{$out: 'x'}, {$limit: 1}", "{$facet: {a: [{$out: 'x'}]}}, {}"])
def test_a_misplaced_write_is_refused_at_its_stage(workspace, stages):
    assert previewed(workspace, stages, 1).error.details["stageIndex"] == 0
