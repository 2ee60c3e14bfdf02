"""What the server says about itself: a standalone MongoDB 8.0, as far as drivers can tell."""

from __future__ import annotations

from datetime import UTC, datetime

from mapfold.core.values.types import MAX_DOCUMENT_BYTES, Document
from mapfold.core.wire.login import MECHANISMS
from mapfold.core.wire.messages import MAX_MESSAGE_BYTES

_WIRE_VERSION = 25


def hello(command: Document) -> Document:
    return {
        "isWritablePrimary" if "hello" in command else "ismaster": True,
        "helloOk": True,
        "maxBsonObjectSize": MAX_DOCUMENT_BYTES,
        "maxMessageSizeBytes": MAX_MESSAGE_BYTES,
        "maxWriteBatchSize": 100_000,
        "localTime": datetime.now(UTC),
        "logicalSessionTimeoutMinutes": 30,
        "minWireVersion": 0,
        "maxWireVersion": _WIRE_VERSION,
        "readOnly": False,
        **({"saslSupportedMechs": MECHANISMS} if "saslSupportedMechs" in command else {}),
    }
