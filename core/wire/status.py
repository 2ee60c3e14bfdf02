"""What the server tells a logged-in client of its computer and its process. All is measured."""

from __future__ import annotations

import os
import platform
import time
from datetime import UTC, datetime

import psutil
from bson import Int64

from mapfold.core.command_options import ROUTINE_FIELDS
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.types import Document

_MEGABYTE = 2**20
_PARAMETERS = {"featureCompatibilityVersion": {"version": "8.0"}}


def host_info(command: Document) -> Document:
    return {
        "system": {
            "currentTime": datetime.now(UTC),
            "hostname": platform.node(),
            "memSizeMB": Int64(psutil.virtual_memory().total // _MEGABYTE),
            "numCores": os.cpu_count(),
            "cpuArch": platform.machine(),
        },
        "os": {"type": platform.system(), "name": platform.system(), "version": platform.release()},
        "extra": {},
    }


def server_status(version: str, started: float) -> Document:
    """`started` is the server's first moment, by `time.monotonic`."""
    seconds, memory = time.monotonic() - started, psutil.Process().memory_info()
    return {
        "host": platform.node(),
        "version": version,
        "process": "mapfold",
        "pid": Int64(os.getpid()),
        "uptime": float(int(seconds)),
        "uptimeMillis": Int64(seconds * 1000),
        "localTime": datetime.now(UTC),
        "mem": {"resident": memory.rss // _MEGABYTE, "virtual": memory.vms // _MEGABYTE},
        "storageEngine": {"name": "sqlite", "persistent": True},
    }


def parameters(command: Document) -> Document:
    if command["getParameter"] == "*":
        return dict(_PARAMETERS)
    if unknown := command.keys() - {"getParameter", *ROUTINE_FIELDS, *_PARAMETERS}:
        raise Error(ErrorCode.InvalidOptions, f"mapfold has no parameter named {min(unknown)}")
    return {name: value for name, value in _PARAMETERS.items() if name in command}
