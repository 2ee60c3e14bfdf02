"""Zip files that keep links and permissions, which those of `shutil` lose."""

from __future__ import annotations

import stat
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

_MODE_SHIFT = 16  # A member's Unix mode is the upper half of its external attributes.


def write_zip(folder: Path, target: Path) -> None:
    with ZipFile(target, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder.parent).as_posix()
            if path.is_symlink():
                link = ZipInfo(name)
                link.external_attr = path.lstat().st_mode << _MODE_SHIFT
                archive.writestr(link, str(path.readlink()))
            else:
                archive.write(path, name)


def unpack_zip(source: Path, folder: Path) -> None:
    with ZipFile(source) as archive:
        for member in archive.infolist():
            path, mode = Path(archive.extract(member, folder)), member.external_attr >> _MODE_SHIFT
            if stat.S_ISLNK(mode):
                target = path.read_text("utf-8")
                path.unlink()
                path.symlink_to(target)
            elif mode:
                path.chmod(stat.S_IMODE(mode))
