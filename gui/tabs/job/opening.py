"""How a job gets its tab: from the browser, a file or a draft."""

from functools import partial
from pathlib import Path

from mapfold.core.mapreduce.job import Job
from mapfold.core.wording import unused_name
from mapfold.gui.state.contents import SavedJob
from mapfold.gui.tabs.job.files import JobFile, open_job_file
from mapfold.gui.tabs.job.storage import NEW_TITLE, Location
from mapfold.gui.tabs.job.tab import JobDraft, JobTab
from mapfold.gui.tabs.tab import Tab
from mapfold.gui.tabs.tab_widget import TabKind, Tabs


def add_job(tabs: Tabs, job: Job, location: Location = None, title: str = NEW_TITLE) -> JobTab:
    """`title` is for a job that is not saved yet."""
    taken = {tab.title for tab in tabs.all} | tabs.state.contents.jobs.keys()
    tab = JobTab(tabs.state, job, location, unused_name(title, taken), tabs.holder)
    tab.storage.duplicated.connect(tabs.open)
    tabs.add(tab)
    return tab


def open_scripts(tabs: Tabs, paths: list[Path]) -> None:
    for path in paths:
        read = partial(open_job_file, path)
        tabs.state.tasks.start(read, lambda it: add_job(tabs, *it), tabs.state.notifications.error)


def _open(tabs: Tabs, saved: SavedJob) -> JobTab:
    return add_job(tabs, tabs.state.contents.jobs[saved.name], saved)


def _restore(tabs: Tabs, draft: JobDraft) -> Tab | None:
    is_modified = draft.job != draft.saved
    saved = SavedJob(draft.name) if draft.name in tabs.state.contents.jobs else None
    if draft.name is not None and not is_modified:
        return tabs.open(saved) if saved else None
    if draft.path is not None and draft.shown_hex is None and not is_modified:
        open_scripts(tabs, [Path(draft.path)])
        return None
    if saved and not tabs.find_subject(saved):
        tab = _open(tabs, saved)
    elif draft.path is not None:
        shown = None if draft.shown_hex is None else bytes.fromhex(draft.shown_hex)
        tab = add_job(tabs, draft.saved, JobFile(Path(draft.path), shown))
    else:
        tab = add_job(tabs, draft.saved, None, draft.title)
    tab.runner.author = draft.author
    if is_modified:
        tab.show_job(draft.job)
    return tab


JOB_KIND = TabKind(SavedJob, _open, JobDraft, _restore)
