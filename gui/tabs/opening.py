"""How a job gets its tab: from the sidebar, a file or a draft."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from mapfold.core.errors import Error
from mapfold.core.jobs.files import ScriptFile
from mapfold.core.jobs.library import SavedJob
from mapfold.core.jobs.script import Script
from mapfold.core.wording import unused_name
from mapfold.gui.state.contents import JobName
from mapfold.gui.tabs.collection.saved_queries import fits_collection_tab, open_query
from mapfold.gui.tabs.job.tab import JobTab
from mapfold.gui.tabs.script.draft import JobDraft
from mapfold.gui.tabs.script.storage import NEW_TITLE, Location
from mapfold.gui.tabs.tab import Tab
from mapfold.gui.tabs.tab_widget import TabKind, Tabs


def add_job(
    tabs: Tabs, script: Script, location: Location = None, title: str = NEW_TITLE
) -> JobTab:
    """`title` is for a job that is not saved yet."""
    taken = {tab.title for tab in tabs.all} | tabs.state.contents.jobs.keys()
    tab = JobTab(tabs.state, script, location, unused_name(title, taken), tabs.holder)
    tab.storage.duplicated.connect(lambda name: tabs.open(JobName(name)))
    tab.code.file_wanted.connect(lambda path, line: open_scripts(tabs, [path], line))
    tabs.add(tab)
    return tab


def open_scripts(tabs: Tabs, paths: list[Path], line: int | None = None) -> None:
    for path in paths:
        read, show = partial(_read, path), partial(_show_file, tabs, line)
        tabs.state.tasks.start(read, show, tabs.state.notifications.error)


def _read(path: Path, watch: object) -> ScriptFile:
    return ScriptFile.read(path.absolute())


def _show_file(tabs: Tabs, line: int | None, file: ScriptFile) -> None:
    if tab := tabs.find_subject(file.path):
        tabs.setCurrentWidget(tab)
    else:
        tab = add_job(tabs, Script(file.text, file.path.parent), file)
    if line and isinstance(tab, JobTab):
        tab.go_to_line(line)


def _open(tabs: Tabs, subject: JobName) -> Tab:
    return (open_query if fits_collection_tab(tabs, subject) else open_saved_script)(tabs, subject)


def open_saved_script(tabs: Tabs, subject: JobName) -> JobTab:
    saved = tabs.state.contents.jobs[subject.name]
    return add_job(tabs, tabs.state.workspace.jobs.script(saved), saved)


def _restore(tabs: Tabs, draft: JobDraft) -> Tab | None:
    """Unsaved text comes back even if its job or file is gone."""
    location: Location = tabs.state.contents.jobs.get(draft.name or "")
    if location and tabs.find_subject(JobName(draft.name or "")):
        location = None
    elif draft.path and draft.file_hex is not None:
        location = ScriptFile(Path(draft.path), bytes.fromhex(draft.file_hex))
    elif draft.path:
        try:
            location = ScriptFile.read(Path(draft.path))
        except Error as error:
            tabs.state.notifications.error(error)
    if draft.text is None and not location:
        return None
    text = location.text if draft.text is None and location else draft.text or ""
    script = Script(text, Path(), draft.parameters, draft.connection, draft.database)
    if isinstance(location, SavedJob) and draft.text is None:
        script = replace(script, connection=location.connection, database=location.database)
    tab = add_job(tabs, script, location, draft.title)
    tab.debugger.breakpoints.set((line, condition) for line, condition in draft.breakpoints)
    if not location:
        tab.storage.author = draft.author
        tab.storage.saved_text = "" if draft.is_modified else text
        tab.changed.emit()
    return tab


JOB_KIND = TabKind(JobName, _open, JobDraft, _restore)
