"""What a workspace says about itself: that it answers, and as which version of MongoDB."""

from __future__ import annotations

from mapfold.core.commands.request import Request, command
from mapfold.core.values.types import MAX_DOCUMENT_BYTES, Document

_VERSION = (8, 0, 0)


@command("ping")
def ping(request: Request) -> Document:
    return {}


@command("buildInfo", "buildinfo")
def build_info(request: Request) -> Document:
    return {
        "version": ".".join(map(str, _VERSION)),
        "versionArray": [*_VERSION, 0],
        "gitVersion": "mapfold",
        "modules": [],
        "bits": 64,
        "maxBsonObjectSize": MAX_DOCUMENT_BYTES,
    }
