"""Errors in the form that drivers read."""

from __future__ import annotations

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.types import Document
from mapfold.core.wire.login import AUTHENTICATION_FAILED, UNAUTHORIZED
from mapfold.core.wire.messages import encoded

_CODE_NAMES = {code.value: code.name for code in ErrorCode} | {
    UNAUTHORIZED: "Unauthorized",
    AUTHENTICATION_FAILED: "AuthenticationFailed",
}
_DETAIL_BYTES = 2**20


def failure(error: Error) -> Document:
    # JavaScript can put anything in a message, half a surrogate pair included.
    text = error.message[:10_000].encode(errors="replace").decode()
    name = _CODE_NAMES.get(error.code, f"Location{error.code}")
    return {"ok": 0.0, "errmsg": text, "code": error.code, "codeName": name}


def abridged(write_errors: list[Document]) -> list[Document]:
    """Later errors lose their details: the reply must fit, since the other writes have landed."""
    room, kept = _DETAIL_BYTES, []
    for each in write_errors:
        if room >= 0:
            room -= len(encoded(each))
        bare = {"index": each["index"], "code": each["code"], "errmsg": ""}
        kept.append(each if room >= 0 else bare)
    return kept
