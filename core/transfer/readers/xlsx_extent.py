"""How far apart a sheet's cells lie. calamine allocates the whole rectangle around them."""

from __future__ import annotations

import re
import zlib
from collections.abc import Generator, Iterator
from itertools import chain, pairwise
from typing import IO
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile, is_zipfile

from mapfold.core.errors import ErrorCode
from mapfold.core.transfer.expansion import TOO_EXPANSIVE, is_excessive
from mapfold.core.transfer.source import ImportSource

_FREE_CELLS = 5_000_000
_CELLS_PER_VALUE = 100
_CHUNK_BYTES = 1 << 20
# A cell that closes at once has only a format, and takes no room.
_FILLED = re.compile(
    rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)??r=["']([A-Z]{1,3})(\d{1,10})["'][^<>]*(?<!/)>(?!</)"""
)
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si\b")
_SHARED_CELL = re.compile(rb"""\st=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,10})<""")
_SHORT_TEXT_BYTES = 64


def check_extent(source: ImportSource, stream: IO[bytes], sheet: str) -> None:
    """Refuse a sheet that is both vast and nearly empty, or that repeats long texts without end."""
    count = copied = 0
    columns: set[bytes] = set()
    rows: set[int] = set()
    try:
        lengths = _shared_lengths(stream)
        for xml in _sheet_pieces(stream, sheet):
            copied += sum(lengths.get(int(index), 0) for index in _SHARED_CELL.findall(xml))
            if is_excessive(copied, source.size):
                raise source.error(f"{TOO_EXPANSIVE}; save it as CSV", code=ErrorCode.Overflow)
            cells = _FILLED.findall(xml)
            source.advance("reading")
            count += len(cells)
            columns.update(column for column, _ in cells)
            rows.update(int(row) for _, row in cells)
            rows = {min(rows), max(rows)} if rows else rows
    except (BadZipFile, ElementTree.ParseError, zlib.error) as error:
        raise source.error(f"this workbook is damaged ({error})") from None
    if not count:
        return
    left, right = min(columns, key=_position), max(columns, key=_position)
    area = (max(rows) - min(rows) + 1) * (_position(right) - _position(left) + 1)
    if area > max(_FREE_CELLS, count * _CELLS_PER_VALUE):
        reason = (
            f"the sheet {sheet} is too large: its {count:,} values reach to row {max(rows):,} and "
            f"column {right.decode()}, and past {_FREE_CELLS:,} cells, one in {_CELLS_PER_VALUE} "
            "must be filled; delete stray cells, or save it as CSV"
        )
        raise source.error(reason, code=ErrorCode.Overflow)


def _shared_lengths(stream: IO[bytes]) -> dict[int, int]:
    """A workbook holds each text once, and calamine copies it to every cell that shows it."""
    if not is_zipfile(stream):
        return {}
    with ZipFile(stream) as archive:
        parts = (name for name in archive.namelist() if name.lower().endswith("sharedstrings.xml"))
        xml = b"".join(map(archive.read, parts))
    starts = chain((found.start() for found in _SHARED_TEXT.finditer(xml)), [len(xml)])
    lengths = enumerate(end - start for start, end in pairwise(starts))
    return {index: length for index, length in lengths if length > _SHORT_TEXT_BYTES}


def _sheet_pieces(stream: IO[bytes], sheet: str) -> Iterator[bytes]:
    """The sheet's own `<dimension>` will not do: it is optional, and counts formatted cells."""
    rest = b""
    for chunk in sheet_chunks(stream, sheet):
        text = rest + chunk
        last_tag = text.rfind(b"<", -1000, -1)
        end = len(text) - 1 if last_tag < 0 else last_tag
        yield text[: end + 2]
        rest = text[end:]


def sheet_chunks(stream: IO[bytes], sheet: str) -> Generator[bytes, None, None]:
    """A sheet's XML, or nothing if the workbook lacks it."""
    if is_zipfile(stream):
        with ZipFile(stream) as archive:
            if part := sheet_part(archive, sheet):
                with archive.open(part) as xml:
                    yield from iter(lambda: xml.read(_CHUNK_BYTES), b"")


def sheet_part(archive: ZipFile, sheet: str) -> str | None:
    """The file that holds a sheet. Where there is none, calamine says what is wrong."""
    names = {name.lower().replace("\\", "/"): name for name in archive.namelist()}

    def elements(path: str, tag: str) -> list[dict[str, str]]:
        if path not in names:
            return []
        found = ElementTree.fromstring(archive.read(names[path])).iterfind(f".//{{*}}{tag}")
        return [{key.rpartition("}")[2]: value for key, value in e.items()} for e in found]

    ids = {tab.get("name"): tab.get("id") for tab in elements("xl/workbook.xml", "sheet")}
    for link in elements("xl/_rels/workbook.xml.rels", "Relationship"):
        if link.get("Id") == ids.get(sheet):
            target = link.get("Target", "").lower().lstrip("/").removeprefix("xl/")
            return names.get(f"xl/{target}")
    return None


def _position(column: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(column)))
