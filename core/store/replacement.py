"""A new file that takes its target's place only once it is complete and on disk."""

from __future__ import annotations

import os
import platform
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from zlib_ng.zlib_ng import crc32

_WINDOWS_PATIENCE_SECONDS = 1.0


@contextmanager
def replacing(target: Path) -> Iterator[IO[bytes]]:
    """Where the system allows, the file has no name until it is whole, so a kill leaves nothing."""
    with draft_for(target) as draft:
        anonymous = _open_anonymous(target.parent)
        with anonymous or draft.open("xb") as file:
            if target.exists() and not anonymous:
                shutil.copymode(target, draft)
            yield file
            flush_to_disk(file)
            if anonymous:
                if target.exists():
                    shutil.copymode(target, f"/proc/self/fd/{file.fileno()}")
                # Only with a descriptor for a folder does Python follow the link. It is not used.
                os.link(f"/proc/self/fd/{file.fileno()}", draft, src_dir_fd=file.fileno())


@contextmanager
def draft_for(target: Path) -> Iterator[Path]:
    """A name to write to, which then takes the target's place."""
    draft = own_name_in(target.parent)
    try:
        yield draft
        move(draft, target)
    finally:
        for ending in ("", "-journal", "-wal", "-shm"):
            with suppress(OSError):
                Path(f"{draft}{ending}").unlink()


def move(source: Path, target: Path) -> None:
    """Rename, over any file of that name.

    Windows refuses while either is open. Virus scanners and file watchers, mapfold's among them,
    open whatever has just changed, so it gets a moment.
    """
    deadline = time.monotonic() + _WINDOWS_PATIENCE_SECONDS
    while True:
        try:
            source.replace(target)
            return
        except PermissionError as error:
            if os.name != "nt":
                raise
            if time.monotonic() > deadline:
                if target.is_file():  # Windows says only that access is denied.
                    error.strerror = "another program has it open; close it there, and try again"
                raise
        time.sleep(0.01)


def flush_to_disk(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())
    if sys.platform == "darwin":  # There, fsync leaves the data in the drive's cache.
        import fcntl

        with suppress(OSError):  # Not every file system can do more.
            fcntl.fcntl(file, fcntl.F_FULLFSYNC)


def own_name_in(folder: Path) -> Path:
    """For work in progress. What killed processes left there under such names is removed."""
    prefix = f".mapfold-{crc32(_process_space().encode()):08x}-"
    for path in folder.glob(f"{prefix}*.part*"):
        owner = re.match(r"\d{1,9}(?=-)", path.name.removeprefix(prefix))
        if owner and has_ended(int(owner[0])):
            with suppress(OSError):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
    return folder / f"{prefix}{os.getpid()}-{secrets.token_hex(6)}.part"


def has_ended(process: int) -> bool:
    import psutil  # Slow to import, and seldom needed.

    try:
        return bool(psutil.Process(process).status() == psutil.STATUS_ZOMBIE)
    except (psutil.Error, OSError) as error:
        return isinstance(error, psutil.NoSuchProcess)


def _process_space() -> str:
    """A process number means nothing on another computer, or in another container."""
    with suppress(OSError):
        return f"{platform.node()} {Path('/proc/self/ns/pid').readlink()}"
    return platform.node()


def _open_anonymous(folder: Path) -> IO[bytes] | None:
    """Only Linux has such files, and not on every file system."""
    if hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir():
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None
