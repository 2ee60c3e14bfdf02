from dataclasses import replace

import pytest

from mapfold import Error
from mapfold.core.jobs.library import SavedJob


def test_a_job_keeps_its_versions_through_renaming_and_deleting(workspace):
    jobs, job = workspace.jobs, SavedJob("Totals", "one\r\n\ud800")
    moved = replace(job, name="Sums", folder="Nightly", text="two")
    for each in (job, job, moved):
        jobs.save(each)
    assert jobs.all() == {"Sums": moved}
    jobs.delete(moved)
    assert jobs.all() == {}
    jobs.save(moved)
    assert [version.text for version in jobs.versions(job.id)] == ["two", job.text]


def test_a_name_belongs_to_one_job(workspace):
    workspace.jobs.save(first := SavedJob("Totals", "one"))
    with pytest.raises(Error, match="already"):
        workspace.jobs.save(SavedJob("Totals", "two"))
    assert workspace.jobs.named("totals") == first
    with pytest.raises(Error, match="no job Sums; it has Totals"):
        workspace.jobs.named("Sums")


def test_only_a_jobs_own_oldest_versions_go(workspace, monkeypatch):
    monkeypatch.setattr("mapfold.core.jobs.library._VERSIONS_PER_JOB", 2)
    for author, text in zip("baaa", "1234", strict=True):
        workspace.jobs.note_version(author, text)
    kept = [[version.text for version in workspace.jobs.versions(author)] for author in "ab"]
    assert kept == [["4", "3"], ["1"]]
