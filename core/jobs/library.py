"""The jobs that a workspace holds, and the earlier versions of any job's text."""

from __future__ import annotations

import json
import uuid
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.script.logins import has_login, without_passwords
from mapfold.core.jobs.pipelines.origin import Origin
from mapfold.core.jobs.script import Script
from mapfold.core.store import format_1
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.store.models import JobRow, OriginRow, VersionRow

_VERSIONS_PER_JOB = 100
_KEPT_VERSIONS = 5000


def new_author() -> str:
    return uuid.uuid4().hex


def author_of_file(path: Path) -> str:
    return uuid.uuid5(uuid.NAMESPACE_URL, path.resolve().as_uri()).hex


@dataclass(frozen=True)
class SavedJob:
    """A script under a name that no other has. `id` is the author of its runs and versions.

    `folder` is a path in the sidebar, with `/` between its parts, or empty. `summary` has
    the choices that Summarise compiled the text from, if it did, as JSON.
    """

    name: str
    text: str
    connection: str = ""
    database: str = ""
    folder: str = ""
    id: str = field(default_factory=new_author)
    summary: str = ""


class Version(Struct, frozen=True):
    """A job's text as it was saved."""

    saved: datetime
    text: str


class JobLibrary:
    """A workspace's saved jobs."""

    def __init__(self, file: WorkspaceFile) -> None:
        self._file = file

    def all(self) -> dict[str, SavedJob]:
        """By name, in alphabetical order."""
        with self._file.reading():
            return self._read()

    def named(self, name: str) -> SavedJob:
        jobs = self.all()
        alike = [job for job in jobs.values() if job.name.casefold() == name.casefold()]
        if name in jobs or len(alike) == 1:
            return jobs.get(name, alike[0])
        known = f"it has {', '.join(jobs)}" if jobs else "it has none"
        raise Error(ErrorCode.NamespaceNotFound, f"the workspace has no job {name}; {known}")

    def script(self, job: SavedJob) -> Script:
        """A saved job loads files from beside its workspace."""
        return Script(job.text, self._file.path.parent, {}, job.connection, job.database)

    def save(self, job: SavedJob) -> None:
        """Add a job, or change the one with its `id`: its text, name or folder."""
        fields = {name: value for name, value in asdict(job).items() if name != "name"}
        with self._file.writing():
            jobs = self._read()
            if jobs.get(job.name, job).id != job.id:
                raise Error(ErrorCode.NamespaceExists, f"there is already a job named {job.name}")
            names = [each.name for each in jobs.values() if each.id == job.id]
            self._file.delete(JobRow, JobRow.name.in_(names))
            self._file.run(JobRow.insert(name=job.name, job=json.dumps(fields)))
            self._add_version(job.id, job.text)

    def delete(self, job: SavedJob) -> None:
        """Its runs and versions stay, so saving it again brings it back whole."""
        with self._file.writing():
            self._file.delete(JobRow, JobRow.name == job.name)

    def versions(self, author: str) -> list[Version]:
        """Newest first."""
        query = VersionRow.select().where(VersionRow.author == author)
        with self._file.reading():
            is_kept = self._file.version > 1
            rows = list(self._file.run(query.order_by(VersionRow.id.desc()))) if is_kept else []
        return [Version(datetime.fromisoformat(row.saved), json.loads(row.text)) for row in rows]

    def note_version(self, author: str, text: str, saved: datetime | None = None) -> None:
        """Keep the text of a job that is saved elsewhere, unless the workspace is read-only."""
        if not self._file.is_read_only:
            with self._file.writing():
                self._add_version(author, without_passwords(text), saved)

    def origin(self, author: str) -> Origin | None:
        """The job that the saved pipeline, or the file, was translated from."""
        query = OriginRow.select().where(OriginRow.author == author)
        with self._file.reading():
            rows = list(self._file.run(query)) if self._file.version > 1 else []
        return Origin(**json.loads(rows[0].origin)) if rows else None

    def tie(self, author: str, origin: Origin) -> None:
        """Keep a pipeline's origin, unless the workspace is read-only."""
        parameters = {} if has_login(origin.text) else origin.parameters
        origin = replace(origin, text=without_passwords(origin.text), parameters=parameters)
        if not self._file.is_read_only:
            with self._file.writing():
                self._file.delete(OriginRow, OriginRow.author == author)
                self._file.run(OriginRow.insert(author=author, origin=json.dumps(asdict(origin))))

    def _read(self) -> dict[str, SavedJob]:
        rows = sorted(self._file.run(JobRow.select()), key=lambda row: row.name.casefold())
        jobs = {row.name: json.loads(row.job) for row in rows}
        if self._file.version == 1:
            jobs = {name: format_1.saved_job(name, job) for name, job in jobs.items()}
        return {name: SavedJob(name, **job) for name, job in jobs.items()}

    def _add_version(self, author: str, text: str, saved: datetime | None = None) -> None:
        own = VersionRow.select(VersionRow.id).where(VersionRow.author == author)
        own, stored = own.order_by(VersionRow.id.desc()), json.dumps(text)
        if any(row.text == stored for row in self._file.run(own.select(VersionRow.text).limit(1))):
            return
        when = (saved or datetime.now(UTC)).isoformat()
        number = self._file.run(VersionRow.insert(author=author, saved=when, text=stored))
        is_old = VersionRow.id.in_(own.offset(_VERSIONS_PER_JOB))
        self._file.delete(VersionRow, is_old | (VersionRow.id <= number - _KEPT_VERSIONS))
