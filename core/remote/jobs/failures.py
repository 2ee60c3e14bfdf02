"""A server's complaints about a job, in the user's terms."""

from __future__ import annotations

import re

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.source import as_expression, failure
from mapfold.core.javascript.syntax import parse

RUN_HERE = 'run the job here (runOn: "client", or --here)'

_CAUSE = ":: caused by :: "
_FRAME = re.compile(r"^[^@\n]*@(map|reduce|finalize|\$where):(\d+):\d+$", re.MULTILINE)
_STACK = re.compile(r" :\n(?:[^@\n]*@\S*:\d+:\d+\n?)*$")
_THROWN = "uncaught exception: "
_LACKING = re.compile(r"is not (?:defined|a function|a constructor)$")

_LIMITS: dict[int, str] = {
    ErrorCode.CommandNotFound: "this server has no mapReduce",
    ErrorCode.CommandNotSupported: "this server does not support the job",
    ErrorCode.BSONObjectTooLarge: "a server gives 16 MB of inline rows at most",
    ErrorCode.ExceededMemoryLimit: "the job needs more memory than the server gives it",
    ErrorCode.Interrupted: "the job was killed on the server, or one call took it over a minute",
    166: "a server cannot run a job on a view or a time series",
    ErrorCode.AtlasError: "this service does not allow the job",
    16410: "a server cannot sort a job's input in this way",
    31264: "this server has JavaScript turned off",
    31292: "one document emits more than the server allows",
    51132: "a server cannot merge a row whose key is null, and may have merged some of the others",
    5626500: "a server takes no $near or $nearSphere in a job's query",
}


def refusal(code: int, reason: str, detail: str = "") -> Error:
    said = f"\n  The server said: {detail[:200]}" if detail else ""
    return Error(code, f"{reason}; {RUN_HERE}{said}")


def explained(error: Error, sources: dict[str, str]) -> Error:
    """`sources` are the functions as the user wrote them, by stage."""
    said = error.message.rpartition(_CAUSE)[2]
    if error.code in _LIMITS:
        return refusal(error.code, _LIMITS[error.code], said)
    reason = _STACK.sub("", said.rstrip())
    if frame := _FRAME.search(said):
        stage, line = frame[1], int(frame[2])
    elif reason.startswith("SyntaxError") and (broken := _first_broken(sources)):
        place = re.search(r"@:(\d+):\d+", said)
        stage, line = broken, int(place[1]) if place else 0
    elif error.code == ErrorCode.JSInterpreterFailure or reason.startswith(_THROWN):
        return Error(ErrorCode.JSInterpreterFailure, f"on the server: {reason}", {"reason": reason})
    else:
        return error
    if stage in sources:  # The line that closes a wrapper is not the user's.
        line = min(line, sources[stage].count("\n") + 1)
    found = failure(stage, line, reason)
    aim = (
        "If the server's JavaScript lacks it" if _LACKING.search(reason) else "To see on what data"
    )
    return Error(found.code, f"{found}\n  {aim}, {RUN_HERE}.", found.details)


def _first_broken(sources: dict[str, str]) -> str | None:
    """The server does not say which function it could not compile."""
    broken = (
        name for name, text in sources.items() if parse(f"0, {as_expression(text)}").has_error
    )
    return next(broken, None)
