"""Network drives, on which SQLite's log is safe for only one computer at a time.

That takes locks which reach the file server. Where they may not, a workspace is refused.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path

from mapfold.core.errors import Error, ErrorCode

_MOUNTS = Path("/proc/self/mountinfo")
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")  # Unlike a host name, containers share it.
_WITH_SERVER_LOCKS = {"nfs", "nfs4", "ceph", "gpfs", "lustre"}
_LOCAL_LOCK_OPTIONS = {"nolock", "local_lock=all", "local_lock=posix", "localflock"}
_WITHOUT_SERVER_LOCKS = {
    *("cifs", "smb3", "afs", "davfs", "vboxsf", "fuse.glusterfs", "fuse.gvfsd-fuse"),
    *("fuse.sshfs", "fuse.rclone", "fuse.s3fs", "fuse.gcsfuse", "fuse.kio-fuse"),
    *("fuse.ceph-fuse", "fuse.smbnetfs", "fuse.juicefs", "beegfs", "prl_fs", "fuse.vmhgfs-fuse"),
}
_DRIVE_REMOTE = 4


def claimant(path: Path) -> str | None:
    """This computer's name, if it must claim the file from others. None on a local disk.

    `path` has no links in it, and need not exist. A drive that allows no claim is refused.
    """
    if sys.platform == "win32":
        import ctypes

        is_share = path.drive.startswith("\\\\")
        is_refused = is_share or ctypes.windll.kernel32.GetDriveTypeW(path.anchor) == _DRIVE_REMOTE
    elif sys.platform == "darwin":
        import psutil

        place = Path(str(path).casefold())  # There, any case leads to the same folder.
        mounts = [m for m in psutil.disk_partitions(True) if place.is_relative_to(m[1].casefold())]
        nearest = max(mounts, key=lambda each: len(each.mountpoint))
        is_refused = "local" not in nearest.opts.split(",")
    else:
        kind, options = _file_system(path.parent)
        if kind in _WITH_SERVER_LOCKS and not options & _LOCAL_LOCK_OPTIONS:
            return _BOOT_ID.read_text()
        is_refused = kind in _WITH_SERVER_LOCKS | _WITHOUT_SERVER_LOCKS
    if is_refused:
        reason = "is on a network drive, where a workspace could be damaged"
        message = f"{path} {reason}; keep it on a local disk, and back it up to that drive"
        raise Error(ErrorCode.FileNotOpen, message)
    return None


def _file_system(folder: Path) -> tuple[str, set[str]]:
    """Its type and its options, as Linux lists them."""
    try:
        device, mounts = folder.stat().st_dev, os.fsdecode(_MOUNTS.read_bytes())
    except OSError:  # Opening the file reports a missing folder.
        return "", set()
    for line in mounts.split("\n"):
        if line.split(" ")[2:3] == [f"{os.major(device)}:{os.minor(device)}"]:
            kind, *_, options = line.partition(" - ")[2].split(" ")
            return kind, set(options.split(","))
    return "", set()
