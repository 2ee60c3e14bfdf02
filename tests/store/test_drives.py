"""Workspaces on network drives. On Linux, a table of mounts says what the test's folder is on."""

import os
import subprocess
import sys
from collections import namedtuple
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import mapfold
from mapfold.core.store import drives

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's table of mounts")
windows = pytest.mark.skipif(os.name != "nt", reason="needs Windows' paths")

OPEN_ELSEWHERE = """
import pathlib, sys, mapfold
from mapfold.core.store import drives
drives._MOUNTS, drives._BOOT_ID = map(pathlib.Path, sys.argv[2:])
try:
    mapfold.open(sys.argv[1]).close()
except mapfold.Error as error:
    print(error)
"""


@pytest.fixture
def mount(tmp_path, monkeypatch):
    def mount(kind, options):
        device = tmp_path.stat().st_dev
        (tmp_path / "mounts").write_text(
            "1 0 999:1 / / rw - ext4 /dev/sda1 rw\n"
            f"2 1 {os.major(device)}:{os.minor(device)} / /a\\040b rw shared:1"
            f" - {kind} files:/a {options}\n"
        )
        monkeypatch.setattr(drives, "_MOUNTS", tmp_path / "mounts")
        (tmp_path / "drive").mkdir()
        return tmp_path / "drive"

    return mount


@linux
@pytest.mark.parametrize(
    ("kind", "options"), [("cifs", "rw"), ("fuse.sshfs", "rw"), ("nfs", "rw,nolock,local_lock=all")]
)
def test_a_drive_without_dependable_locks_is_refused(mount, tmp_path, kind, options):
    drive = mount(kind, options)
    with pytest.raises(mapfold.Error, match="is on a network drive"):
        mapfold.open(drive / "new.mapfold")
    assert not list(drive.iterdir())


@linux
def test_nfs_serves_one_computer_at_a_time(mount, tmp_path):
    path = mount("nfs4", "rw,local_lock=none") / "shop.mapfold"
    (other := tmp_path / "boot_id").write_text("another computer")

    def open_on(computer):
        command = [sys.executable, "-c", OPEN_ELSEWHERE, path, drives._MOUNTS, computer]
        return subprocess.check_output(command, text=True)

    with mapfold.open(path) as db:
        assert "is open on another computer" in open_on(other)
        assert open_on(drives._BOOT_ID) == ""
        assert db.command({"insert": "orders", "documents": [{}]})["n"] == 1
    assert open_on(other) == ""


@windows
@pytest.mark.parametrize("share", [r"\\files\team", r"\\?\UNC\files\team"])
def test_a_share_is_refused(monkeypatch, share):
    monkeypatch.setattr(os.path, "realpath", str)  # It would look for that server.
    with pytest.raises(mapfold.Error, match="is on a network drive"):
        mapfold.open(rf"{share}\shop.mapfold")


def test_on_macos_a_share_is_refused_however_its_name_is_typed(monkeypatch):
    Mount = namedtuple("Mount", "device mountpoint opts")
    mounts = [Mount("disk", "/", "rw,local"), Mount("files", "/Volumes/Team", "rw")]
    monkeypatch.setattr(psutil, "disk_partitions", lambda everything: mounts)
    monkeypatch.setattr(drives, "sys", SimpleNamespace(platform="darwin"))
    assert drives.claimant(Path("/Users/ann/shop.mapfold")) is None
    with pytest.raises(mapfold.Error, match="is on a network drive"):
        drives.claimant(Path("/Volumes/team/shop.mapfold"))


@windows
@pytest.mark.parametrize("denied", ["file", "folder"])
def test_a_workspace_that_an_access_list_protects_can_be_read(tmp_path, monkeypatch, denied):
    """Wine enforces no such list, so `os.open` refuses as Windows would."""
    with mapfold.open(path := tmp_path / "shop.mapfold") as db:
        db.command({"insert": "orders", "documents": [{}]})

    def guarded(name, flags, *rest, plain=os.open):
        if flags & (os.O_RDWR if denied == "file" else os.O_CREAT):
            raise PermissionError(13, "Permission denied")
        return plain(name, flags, *rest)

    monkeypatch.setattr(os, "open", guarded)
    with mapfold.open(path) as db:
        assert db.command({"count": "orders"})["n"] == 1
        with pytest.raises(mapfold.Error, match="read-only"):
            db.command({"drop": "orders"})


@windows
def test_a_path_in_the_long_form_opens(tmp_path):
    mapfold.open(rf"\\?\{tmp_path}\shop.mapfold").close()
    assert (tmp_path / "shop.mapfold").stat().st_size
