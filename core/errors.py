"""The one exception that mapfold raises for anything a user can cause or cure."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Any


class ErrorCode(IntEnum):
    """MongoDB's named codes. Those it knows only by number stay numbers here too."""

    InternalError = 1
    BadValue = 2
    GraphContainsCycle = 5
    HostUnreachable = 6
    HostNotFound = 7
    UnknownError = 8
    FailedToParse = 9
    Unauthorized = 13
    TypeMismatch = 14
    Overflow = 15
    InvalidLength = 16
    ProtocolError = 17
    AuthenticationFailed = 18
    IllegalOperation = 20
    LockTimeout = 24
    NamespaceNotFound = 26
    IndexNotFound = 27
    PathNotViable = 28
    FileNotOpen = 38
    FileStreamFailed = 39
    ConflictingUpdateOperators = 40
    CursorNotFound = 43
    NamespaceExists = 48
    MaxTimeMSExpired = 50
    DollarPrefixedFieldName = 52
    InvalidIdField = 53
    NotSingleValueField = 54
    EmptyFieldName = 56
    CommandNotFound = 59
    ImmutableField = 66
    CannotCreateIndex = 67
    InvalidOptions = 72
    InvalidNamespace = 73
    IndexOptionsConflict = 85
    IndexKeySpecsConflict = 86
    WriteConflict = 112
    CommandNotSupported = 115
    DocumentValidationFailure = 121
    JSInterpreterFailure = 139
    SSLHandshakeFailed = 141
    ExceededMemoryLimit = 146
    ViewDepthLimitExceeded = 165
    CommandNotSupportedOnView = 166
    OptionNotSupportedOnView = 167
    InvalidPipelineOperator = 168
    CannotIndexParallelArrays = 171
    QueryPlanKilled = 175
    ConversionFailure = 241
    AtlasError = 8000
    SocketException = 9001
    BSONObjectTooLarge = 10334
    DuplicateKey = 11000
    Interrupted = 11601
    IDLFailedToParse = 40414
    IDLUnknownField = 40415


_CODE_NAMES = {code.value: code.name for code in ErrorCode}


class Error(Exception):
    """A failure with MongoDB's `code` and a message fit to show as it is.

    `details` says where it happened. For JavaScript that is `stage`, `line`, the bare `reason`,
    and the document's `_id` or the `key`.
    """

    def __init__(self, code: int, message: str, details: dict[str, Any] | None = None) -> None:
        super().__init__(code, message, details)
        self.code = int(code)
        self.message = message
        self.details = details or {}

    def __str__(self) -> str:
        return self.message

    @property
    def may_have_written(self) -> bool:
        """Whether the message tells of writes or work that remain, which matters after Stop too."""
        return bool(self.details.keys() & {"landedIn", "stillRunning", "writeConcernError"})

    def reply(self) -> dict[str, Any]:
        """The document with which a server would answer."""
        # JavaScript can put anything in a message, half a surrogate pair included.
        text = self.message[:10_000].encode(errors="replace").decode()
        name = self.details.get("codeName") or _CODE_NAMES.get(self.code, f"Location{self.code}")
        info = {"errInfo": self.details["errInfo"]} if "errInfo" in self.details else {}
        return {"ok": 0.0, "errmsg": text, "code": self.code, "codeName": name, **info}


@contextmanager
def ignoring(code: int) -> Iterator[None]:
    """Like `contextlib.suppress`, for an `Error` with this code."""
    try:
        yield
    except Error as error:
        if error.code != code:
            raise


def unsupported(feature: str) -> Error:
    """The refusal of something that MongoDB has and mapfold does not."""
    return Error(ErrorCode.CommandNotSupported, f"mapfold does not support {feature}")


def workspace_reason(error: Error) -> str:
    """The message of a refusal, for where the same would work on a server."""
    return error.message.replace("mapfold does not support", "a workspace does not support")


def unknown_command(fields: Iterable[str], known: Container[str]) -> Error:
    """The refusal of a command whose first field is not among the `known`."""
    name = next(iter(fields), "")
    meant = next((each for each in fields if each in known), None)
    advice = f"{meant} must be the first field" if meant else "mapfold does not support it"
    return Error(ErrorCode.CommandNotFound, f"no such command: '{name}' ({advice})")
