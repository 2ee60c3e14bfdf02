"""What pymongo returns and raises, in the forms that a workspace would give."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import bson
from bson import DBRef
from bson.codec_options import CodecOptions, DatetimeConversion, TypeDecoder, TypeRegistry
from bson.errors import BSONError
from bson.raw_bson import RawBSONDocument
from pymongo import errors

from mapfold.core.command_effects import READS
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import brief
from mapfold.core.rejections import explained
from mapfold.core.remote.address import Address
from mapfold.core.values.types import Document


class _PlainReferences(TypeDecoder):
    """A reference as a document, in pymongo's order: `$ref`, `$id`, `$db`, and then the rest."""

    bson_type = DBRef

    def transform_bson(self, value: DBRef) -> Document:
        return dict(value.as_doc())


_DATES = DatetimeConversion.DATETIME_AUTO
# pymongo applies no type decoder to a command's reply, so it hands over the bytes.
RAW = CodecOptions(
    RawBSONDocument, datetime_conversion=_DATES, unicode_decode_error_handler="replace"
)
_DATA: CodecOptions[Document] = CodecOptions(
    datetime_conversion=_DATES, type_registry=TypeRegistry([_PlainReferences()])
)
# A server cuts long values in its messages, even in the middle of a character.
_MESSAGES = _DATA.with_options(unicode_decode_error_handler="replace")

# A field for mapfold's own commands. Decoding changes some BSON, such as `undefined`. With this, a
# command may hold `RawBSONDocument`s, and a reply's cursor has its rows as bytes too: `rawBatch`.
KEEP_RAW = "$keepRaw"
# With this on a `find` and each `getMore`, nothing is decoded: a row is `{"bson": its bytes}`.
RAW_ROWS = "$rawRows"

_NOISE = (
    *("$clusterTime", "operationTime", "$configTime", "$topologyTime", "$gleStats"),
    *("$configServerState", "lastCommittedOpTime", "electionId", "opTime"),
)
_ASIDES = re.compile(r", Timeout: .*| \(configured timeouts:[^)]*\)| \(_ssl\.c:\d+\)", re.DOTALL)
# A server's refusal repeats the whole command, with its data and the driver's fields.
_NO_RIGHT = re.compile(r'not authorized on (\S+) to execute command \{ (\w+):( "[^"]*")?')
_LOGIN_REFUSED = re.compile(r"authentication failed|bad auth", re.IGNORECASE)
# The first pattern that matches pymongo's text gives the code and the reason.
_UNREACHABLE = (
    (r"SSL|TLS|certificate", ErrorCode.SSLHandshakeFailed, "TLS failed ({said})"),
    (r"Errno -\d|getaddrinfo|nodename", ErrorCode.HostNotFound, "the host's name is not known"),
    (r"refused", ErrorCode.HostUnreachable, "nothing is listening on that port"),
    (
        r"connection closed|reset by peer",
        ErrorCode.HostUnreachable,
        "it hung up; it may need tls=true, or a client certificate",
    ),
    (r"timed out|cancelled|No servers found yet", ErrorCode.HostUnreachable, "it does not answer"),
    (r"", ErrorCode.HostUnreachable, "{said}"),
)


def decoded(reply: Mapping[str, Any], bad_text: str | None = "strict") -> Document:
    """`bad_text` is the URI's `unicode_decode_error_handler`."""
    if isinstance(reply, RawBSONDocument):
        is_message = any(name in reply for name in ("writeErrors", "errmsg", "inprog"))
        codec = _DATA.with_options(unicode_decode_error_handler=bad_text)
        try:
            reply = bson.decode(reply.raw, _MESSAGES if is_message else codec)
        except BSONError:
            raise _unreadable(reply) from None
    return {name: value for name, value in reply.items() if name not in _NOISE}


def with_raw_rows(reply: Mapping[str, Any]) -> Document:
    """A cursor's reply, as `RAW_ROWS` asks for it."""
    cursor = dict(reply["cursor"])
    batch = "firstBatch" if "firstBatch" in cursor else "nextBatch"
    return {"cursor": cursor | {batch: [{"bson": row.raw} for row in cursor[batch]]}, "ok": 1.0}


def _unreadable(reply: RawBSONDocument) -> Error:
    """The error for text which is not UTF-8. Any other fault in the BSON is raised."""
    bson.decode(reply.raw, _MESSAGES)
    cursor, place = reply.get("cursor", {}), "the reply"
    for raw in cursor.get("firstBatch") or cursor.get("nextBatch") or ():
        try:
            bson.decode(raw.raw, _DATA)
        except BSONError:
            document = bson.decode(raw.raw, _MESSAGES)
            which = f"the document {brief(document['_id'])}" if "_id" in document else "a document"
            place = f"{which} in {cursor['ns']}"
            break
    message = (
        f"{place} has text that is not UTF-8; to read it with \ufffd for the bad bytes, add "
        "unicode_decode_error_handler=replace to the URI"
    )
    return Error(ErrorCode.BadValue, message)


def translated(error: Exception, address: Address, name: str, *, was_sent: bool) -> Error:
    """pymongo's error, for the command called `name`."""
    if isinstance(error, errors.OperationFailure | errors.NotPrimaryError):
        return _refusal(error, address, is_read=was_sent and name in READS)
    said = address.scrubbed(_ASIDES.sub("", str(error)))
    if isinstance(error, errors.DocumentTooLarge):
        return Error(ErrorCode.BSONObjectTooLarge, "a command may take 16 MB at most")
    if isinstance(error, errors.ConnectionFailure) and was_sent:
        message = f"the connection to {address.hosts} was lost before the server answered"
        return Error(ErrorCode.SocketException, message)
    if isinstance(error, errors.ConnectionFailure):
        code, reason = next(row[1:] for row in _UNREACHABLE if re.search(row[0], said))
        return Error(code, f"cannot reach {address.hosts}: {reason.format(said=said)}")
    if "Private key doesn't match" in str(error):  # pymongo's words for any fault of that file.
        if address.has_encrypted_key:
            return Error(ErrorCode.AuthenticationFailed, f"wrong password for {address.key_file}")
        message = f"{address.key_file} must hold a certificate and its private key, as PEM"
        return Error(ErrorCode.InvalidOptions, message)
    if isinstance(error, errors.InvalidName):
        return Error(ErrorCode.InvalidNamespace, said)
    if isinstance(error, BSONError):
        return Error(ErrorCode.BadValue, f"this is not valid BSON: {said}")
    if was_sent:
        return Error(ErrorCode.ProtocolError, f"cannot read the reply of {address.hosts}: {said}")
    code = ErrorCode.HostNotFound if re.search("DNS|resolution", said) else ErrorCode.InvalidOptions
    return Error(code, f"cannot connect to {address.hosts}: {said}")


def _refusal(
    error: errors.OperationFailure | errors.NotPrimaryError, address: Address, *, is_read: bool
) -> Error:
    details = decoded(error.details) if isinstance(error.details, Mapping) else {}
    code, message = details.get("code", ErrorCode.UnknownError), details.get("errmsg", str(error))
    # Atlas refuses a login, and what a user has no right to, with its catch-all code.
    is_atlas = code == ErrorCode.AtlasError
    if code == ErrorCode.AuthenticationFailed or (is_atlas and _LOGIN_REFUSED.search(message)):
        advice = "check the user's name, the password and authSource"
        return Error(ErrorCode.AuthenticationFailed, f"{address.hosts} refused the login: {advice}")
    if is_atlas and (is_read or "not allowed to do action" in message):
        code = ErrorCode.Unauthorized
    if code == ErrorCode.Unauthorized and (refused := _NO_RIGHT.search(message)):
        database, command, subject = refused.groups("")
        message = (
            f"this user is not authorized to run {command}{subject} in the database {database}; "
            "ask the server's administrator for the rights, or log in as another user"
        )
    if code == ErrorCode.Unauthorized and "requires authentication" in message:
        details["needsLogin"] = True
    said, message = ("ok", "code", "errmsg"), explained(message, details)
    return Error(code, message, {name: details[name] for name in details if name not in said})
