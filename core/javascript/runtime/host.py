"""The few things that JavaScript asks of Python. None of them reaches a file or the network."""

from __future__ import annotations

import hashlib
import json
import secrets
import time
import uuid
from collections.abc import Callable, Mapping
from decimal import DecimalException
from typing import Any

import bson
from bson import Decimal128, ObjectId
from bson.decimal128 import create_decimal128_context

from mapfold.core.javascript.rewrite import Rewritten
from mapfold.core.javascript.runtime.failed_calls import watched_calls
from mapfold.core.javascript.source import as_expression
from mapfold.core.log_text import LogOrigin, with_origin
from mapfold.core.values.order import compare
from mapfold.core.values.stored import decode
from mapfold.core.values.types import INT64, whole
from mapfold.core.workers.parent import tell_parent

_LOG_LINES = 10_000
_LOG_CHARACTERS = 2_000_000


class Host:
    """The services of one QuickJS context."""

    def __init__(
        self, services: Mapping[str, Callable[..., Any]], instrument: Callable[[str], Rewritten]
    ) -> None:
        self._instrumented = instrument
        self._programs: dict[str, Rewritten] = {}
        self._lines_left = _LOG_LINES
        self._characters_left = _LOG_CHARACTERS
        self._services: dict[str, Callable[..., Any]] = {
            "print": self._print,
            "printFrom": lambda text, *call: self._print(text, services["origin"](*call)),
            "watchedCalls": lambda code, *place: watched_calls(self._programs[code], *place),
            "asExpression": lambda text: self._instrument(f"0, {as_expression(text)}"),
            "instrument": self._instrument,
            "originalText": self._original_text,
            "md5": lambda text: hashlib.md5(text.encode(), usedforsecurity=False).hexdigest(),
            "newObjectId": lambda: str(ObjectId()),
            "newUuid": lambda: uuid.uuid4().hex,
            "randomSeed": lambda: [secrets.randbits(32) for _ in range(4)],
            "sleep": lambda milliseconds: time.sleep(milliseconds / 1000),
            "bsonSize": lambda text: len(bson.encode(decode(text))),
            "compare": lambda left, right: compare(decode(left), decode(right)),
            "decimal": _decimal,
            "decimalIdentity": _decimal_identity,
            **services,
        }

    def answer(self, request: str) -> str:
        service, *arguments = json.loads(request)
        return json.dumps(self._services[service](*arguments))

    def close(self) -> None:
        """Let go of what the services hold, since a reused context keeps its garbage a while."""
        self._services.clear()
        self._programs.clear()

    def _instrument(self, source: str) -> str:
        program = self._instrumented(source)
        self._programs[program.code] = program
        return program.code

    def _original_text(self, function: str) -> str:
        found = (program.original_of(function) for program in reversed(self._programs.values()))
        return next(filter(None, found), function)

    def _print(self, text: str, origin: LogOrigin | None = None) -> bool:
        """Return whether there is room for more."""
        tell_parent("log", with_origin(text[: self._characters_left], origin))
        self._lines_left -= 1
        self._characters_left -= len(text)
        if self._lines_left > 0 and self._characters_left > 0:
            return True
        tell_parent("log", "(The log is full; whatever else this run prints is left out.)")
        return False


def _decimal(text: str) -> str | None:
    try:
        return str(Decimal128(create_decimal128_context().create_decimal(text)))
    except DecimalException:
        return None


def _decimal_identity(text: str) -> list[Any]:
    """Text that is the same for equal numbers, and whether a double holds the number exactly."""
    number = Decimal128(text).to_decimal()
    if number.is_nan() or number == float(number):
        return [json.dumps(float(number)), True]
    if (integer := whole(Decimal128(text))) is not None and integer in INT64:
        return [str(integer), False]
    return [str(number.normalize(create_decimal128_context())), False]
