"""The XML inside a workbook, for what calamine does not tell."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from xml.etree import ElementTree
from zipfile import ZipFile

from mapfold.core.transfer.expansion import ZIP_FAULTS
from mapfold.core.transfer.source import ImportSource

_CHUNK_BYTES = 1 << 20
_LONGEST_CELL = 1 << 17


@contextmanager
def open_archive(source: ImportSource) -> Iterator[WorkbookArchive]:
    try:
        with source.binary() as stream, ZipFile(stream) as archive:
            yield WorkbookArchive(source, archive)
    except (*ZIP_FAULTS, ElementTree.ParseError) as error:
        raise source.error(f"this workbook is damaged ({error})") from None


class WorkbookArchive:
    """A workbook's parts. One that is missing is empty here, and calamine says what is wrong."""

    def __init__(self, source: ImportSource, archive: ZipFile) -> None:
        self.source = source
        self.parts = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        self._archive = archive

    def read(self, part: str) -> bytes:
        return self._archive.read(self.parts[part]) if part in self.parts else b""

    def attributes(self, part: str, path: str) -> list[dict[str, str]]:
        """Those of each element at `path`, without their namespaces."""
        found = ElementTree.fromstring(xml).iterfind(path) if (xml := self.read(part)) else ()
        return [{key.rpartition("}")[2]: value for key, value in e.items()} for e in found]

    def sheet_pieces(self, sheet: str) -> Iterator[bytes]:
        """A sheet's XML, cut between cells. Only a very long cell is cut too."""
        if not (part := self._sheet_part(sheet)):
            return
        rest = b""
        with self._archive.open(part) as xml:
            while chunk := xml.read(_CHUNK_BYTES):
                self.source.advance("reading")
                text = rest + chunk
                closing = max(text.rfind(b"/c>"), text.rfind(b":c>"))
                after_cell = 0 if closing < 0 else closing + len(b"/c>")
                before_tag = text.rfind(b"<", 0, -_LONGEST_CELL)
                end = max(after_cell, before_tag, len(text) - 2 * _LONGEST_CELL)
                yield text[:end]
                rest = text[end:]
        yield rest

    def _sheet_part(self, sheet: str) -> str | None:
        tabs = self.attributes("xl/workbook.xml", ".//{*}sheet")
        ids = {tab.get("name"): tab.get("id") for tab in tabs}
        for link in self.attributes("xl/_rels/workbook.xml.rels", "{*}Relationship"):
            if link.get("Id") == ids.get(sheet):
                target = link.get("Target", "").lower().lstrip("/").removeprefix("xl/")
                return self.parts.get(f"xl/{target}")
        return None


def column_number(letters: bytes) -> int:
    """1 for A, and 27 for AA."""
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
