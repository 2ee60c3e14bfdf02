"""What a workspace holds beside its databases: the saved jobs."""

from __future__ import annotations

import dataclasses
import json
import os
from typing import Self

from mapfold.core.commands.local import LocalDatabase
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.mapreduce.job import Job
from mapfold.core.store.models import JobRow


class Workspace:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.database = LocalDatabase(path)
        self._file = self.database.file
        self.path = self._file.path
        self.is_new = self._file.is_new

    def jobs(self) -> dict[str, Job]:
        """The saved jobs, by name."""
        with self._file.reading():
            rows = sorted(self._file.run(JobRow.select()), key=lambda row: row.name.casefold())
        return {row.name: Job(**json.loads(row.job)) for row in rows}

    def save_job(self, name: str, job: Job) -> None:
        row = JobRow.insert(name=name, job=json.dumps(dataclasses.asdict(job)))
        with self._file.writing():
            self._file.run(row.on_conflict_replace())

    def rename_job(self, old: str, new: str) -> None:
        with self._file.writing():
            if new != old and self._file.run(JobRow.select().where(JobRow.name == new)):
                raise Error(ErrorCode.NamespaceExists, f"there is already a job named {new}")
            self._file.run(JobRow.update(name=new).where(JobRow.name == old))

    def delete_job(self, name: str) -> None:
        with self._file.writing():
            self._file.run(JobRow.delete().where(JobRow.name == name))

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
