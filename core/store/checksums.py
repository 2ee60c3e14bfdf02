"""Checksums of documents, which SQLite verifies as it reads them."""

from __future__ import annotations

import sqlite3
import threading
import zlib

# SQL over a row of documents.
CHECKSUM = "crc32(CAST(body AS BLOB))"
IS_INTACT = f"typeof(body) = 'text' AND {CHECKSUM} = checksum"

_met = threading.local()


def checksum(body: str) -> int:
    return zlib.crc32(body.encode())


def verified(condition: str) -> str:
    """SQL that is `condition` for an intact document, and fails its statement for another."""
    return f"CASE WHEN {IS_INTACT} THEN {condition} ELSE damaged(number) END"


def take_damaged() -> int | None:
    """The number of the document that has just failed this thread's statement, if one has."""
    number: int | None = vars(_met).pop("number", None)
    return number


def add_functions(connection: sqlite3.Connection) -> None:
    connection.create_function("crc32", 1, zlib.crc32, deterministic=True)
    connection.create_function("damaged", 1, _fail)


def _fail(number: int) -> None:
    _met.number = number  # SQLite passes on nothing about the exception.
    raise ValueError(number)
