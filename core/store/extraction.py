"""Cutting top-level fields out of stored documents, as text, without decoding any value."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any

import msgspec

from mapfold.core.values.stored import MISSING_TEXT, stored_name

_MISSING = msgspec.Raw(MISSING_TEXT)
_RUN_CHARACTERS = 2**18  # Of the documents whose fields are cut out together.


def columns_of_text(bodies: str, fields: frozenset[str]) -> dict[str, str]:
    """A JSON array for each addressable field of these documents, which commas separate."""
    names = tuple(sorted(fields))
    try:
        records = _parser(names)(f"[{bodies}]")
    except msgspec.DecodeError as error:
        raise json.JSONDecodeError(str(error), "", 0) from None  # As other readers report damage.
    return {
        name: f"[{b','.join(map(attrgetter(f'f{at}'), records)).decode()}]"
        for at, name in enumerate(names)
    }


def columns_of_rows(
    rows: Iterator[tuple[int, str]], fields: frozenset[str], room: int
) -> tuple[list[int], dict[str, str], bool]:
    """The next numbers and columns, and whether more may follow. Few bodies are held at a time."""
    numbers, parts, has_more = [], [], True
    while has_more and room >= 0:
        found, bodies, has_more = next_rows(rows, _RUN_CHARACTERS)
        if found:
            numbers += found
            parts.append(columns_of_text(",".join(bodies), fields))
            room -= sum(map(len, parts[-1].values()))
    return numbers, joined_columns(parts, fields), has_more


def next_rows(rows: Iterator[tuple[int, str]], room: int) -> tuple[list[int], list[str], bool]:
    """The next numbers and bodies, and whether they ended for lack of room."""
    numbers, bodies = [], []
    for number, body in rows:
        numbers.append(number)
        bodies.append(body)
        if (room := room - len(body)) < 0:
            break
    return numbers, bodies, room < 0


def joined_columns(parts: Sequence[Mapping[str, str]], fields: Iterable[str]) -> dict[str, str]:
    """No part may be empty."""
    return {name: f"[{','.join([part[name][1:-1] for part in parts])}]" for name in fields}


@lru_cache(maxsize=64)
def _parser(names: tuple[str, ...]) -> Callable[[str], Any]:
    labels = {f"f{at}": stored_name(name) for at, name in enumerate(names)}
    members = [(member, msgspec.Raw, _MISSING) for member in labels]
    record: Any = msgspec.defstruct("Record", members, rename=labels, gc=False)
    return msgspec.json.Decoder(list[record]).decode
