"""How a script gets the tab of its kind: from the sidebar, a file, a draft or Translate."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from mapfold.core.errors import Error
from mapfold.core.javascript.script.kinds import ScriptKind, kind_of
from mapfold.core.jobs.files import ScriptFile
from mapfold.core.jobs.library import SavedJob
from mapfold.core.jobs.pipelines.origin import Origin
from mapfold.core.jobs.script import Script
from mapfold.core.wording import unused_name
from mapfold.gui.state.contents import JobName
from mapfold.gui.tabs.collection.saved_queries import fits_collection_tab, open_query
from mapfold.gui.tabs.job.tab import JobTab
from mapfold.gui.tabs.script.document import ScriptDocument
from mapfold.gui.tabs.script.draft import ScriptDraft
from mapfold.gui.tabs.script.storage import Location, new_title
from mapfold.gui.tabs.script.tab import ScriptTab
from mapfold.gui.tabs.tab import Tab
from mapfold.gui.tabs.tab_widget import TabKind, Tabs

if TYPE_CHECKING:
    from mapfold.gui.tabs.pipeline.tab import PipelineTab


def add_script(
    tabs: Tabs,
    script: Script,
    location: Location = None,
    title: str = "",
    kind: ScriptKind | None = None,
) -> ScriptTab:
    """Open a job, a pipeline or a query. `title` is for one that is not saved yet."""
    state, kind = tabs.state, kind or kind_of(script.text)
    taken = {tab.title for tab in tabs.all} | state.contents.jobs.keys()
    title = unused_name(title or new_title(kind), taken)
    parts = (state, ScriptDocument(state, script, kind), location, title, tabs.holder)
    tab: ScriptTab
    if kind == "job":
        tab = job = JobTab(*parts)
        job.translated.connect(partial(_open_translation, tabs))
    else:
        tab = pipeline = _pipeline_tab()(*parts, partial(_draft_by, tabs))
        pipeline.view_saved.connect(tabs.open)
        pipeline.job_wanted.connect(lambda: _open_origin(tabs, pipeline))
    tab.storage.duplicated.connect(lambda name: tabs.open(JobName(name)))
    tab.code.file_wanted.connect(lambda path, line: open_scripts(tabs, [path], line))
    tabs.add(tab)
    return tab


def _pipeline_tab() -> type[PipelineTab]:
    from mapfold.gui.tabs.pipeline.tab import PipelineTab  # The window starts sooner without it.

    return PipelineTab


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
        tab = add_script(tabs, Script(file.text, file.path.parent), file)
    if line and isinstance(tab, ScriptTab):
        tab.go_to_line(line)


def _open_translation(tabs: Tabs, script: Script, origin: Origin, rows: int) -> None:
    """One that is open as it was translated is shown again."""
    pipeline_tab = _pipeline_tab()
    alike = (
        tab
        for tab in tabs.all
        if isinstance(tab, pipeline_tab)
        and (tab.verifier.origin, tab.document.script.text) == (origin, script.text)
    )
    title = f"{origin.title.removesuffix('.js')} pipeline"
    tab = next(alike, None) or add_script(tabs, script, None, title, "pipeline")
    assert isinstance(tab, pipeline_tab)
    tabs.setCurrentWidget(tab)
    tab.show_translation(origin, rows)


def _open_origin(tabs: Tabs, pipeline: PipelineTab) -> None:
    origin, own = pipeline.verifier.origin, pipeline.document.script
    assert origin
    if tab := _tab_by(tabs, origin.author):
        tabs.setCurrentWidget(tab)
    elif job := tabs.state.contents.job_by_id(origin.author):
        tabs.open(JobName(job.name))
    elif origin.path and Path(origin.path).exists():
        open_scripts(tabs, [Path(origin.path)])
    else:
        script = replace(own, text=origin.text, parameters=origin.parameters)
        add_script(tabs, script, None, origin.title).storage.author = origin.author


def _tab_by(tabs: Tabs, author: str) -> Tab | None:
    """The tab that has this author's script, even if it is dormant."""
    drafts = ((tab, tab.draft(False)) for tab in tabs.all)
    return next((t for t, d in drafts if isinstance(d, ScriptDraft) and d.author == author), None)


def _draft_by(tabs: Tabs, author: str) -> ScriptDraft | None:
    draft = tab.draft(False) if (tab := _tab_by(tabs, author)) else None
    return draft if isinstance(draft, ScriptDraft) else None


def _open(tabs: Tabs, subject: JobName) -> Tab:
    return (open_query if fits_collection_tab(tabs, subject) else open_saved_script)(tabs, subject)


def open_saved_script(tabs: Tabs, subject: JobName) -> ScriptTab:
    saved = tabs.state.contents.jobs[subject.name]
    return add_script(tabs, tabs.state.workspace.jobs.script(saved), saved)


def _restore(tabs: Tabs, draft: ScriptDraft) -> Tab | None:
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
    is_known = draft.text is not None or draft.earlier_text is not None
    tab = add_script(tabs, script, location, draft.title, draft.script_kind if is_known else None)
    tab.restore(draft)
    return tab


SCRIPT_KIND = TabKind(JobName, _open, ScriptDraft, _restore)
