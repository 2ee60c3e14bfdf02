"""Jobs as `.js` files. Reading and saving both evaluate JavaScript, so they are work for a task."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.mapreduce.job import Job
from mapfold.core.mapreduce.script.reading import load_script
from mapfold.core.mapreduce.script.writing import write_script
from mapfold.core.watch import Watch
from mapfold.gui.saving import write_file


@dataclass(frozen=True)
class JobFile:
    """`shown` is the file's content, if the editors showed all of it when it was last used."""

    path: Path
    shown: bytes | None
    definitions: Mapping[str, str] = field(default_factory=dict, compare=False)


def open_job_file(path: Path, watch: Watch) -> tuple[Job, JobFile]:
    content = _content(path)
    script = load_script(path, watch)
    return script.job, JobFile(path, content if script.complete else None, script.outer)


def reread_job_file(known: JobFile, watch: Watch) -> tuple[Job, JobFile] | None:
    """The file's job, unless the file is as known, or gone or empty as it is while being saved."""
    content = _content(known.path)
    return open_job_file(known.path, watch) if content and content != known.shown else None


def save_job_file(job: Job, path: Path, origin: JobFile | None) -> JobFile:
    """Write the job, unless that would destroy code which the editors do not show."""
    content = write_script(job).encode()
    if (existing := _content(path)).strip():
        if origin and origin.path == path and origin.shown is not None:
            if existing != origin.shown:
                raise _refusal(path, "has been changed by another program")
        elif not _is_plain_job(path):
            raise _refusal(path, "holds code or comments that the editors do not show")
    write_file(path, content)
    return JobFile(path, content)


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise Error(ErrorCode.FileNotOpen, f"cannot read {path}: {error.strerror}") from None


def _is_plain_job(path: Path) -> bool:
    try:
        return load_script(path).complete
    except Error:
        return False


def _refusal(path: Path, reason: str) -> Error:
    advice = "Save the job under another file name, or in the workspace."
    return Error(
        ErrorCode.IllegalOperation, f"{path.name} {reason}, so it was left as it is. {advice}"
    )
