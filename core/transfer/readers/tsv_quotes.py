"""Whether the quotes in a tab-separated file enclose cells. Most programs write none."""

from __future__ import annotations

import csv
from collections import Counter
from collections.abc import Iterable, Iterator

from mapfold.core.transfer.source import ImportSource

_CHUNK_CHARACTERS = 1 << 20


def has_literal_quotes(source: ImportSource, head: list[str], skipped: int) -> bool:
    """Yes where lines have their cells as they stand, and quoting would join them or fail."""
    split = [line for line in head[skipped:] if "\t" in line]
    if not split or any(map(_is_quoted, split[0].split("\t"))) or not _has_quotes(source):
        return False
    tabs = Counter(line.count("\t") for line in split)
    usual = split[0].count("\t") if len(split) < 4 else max(tabs, key=tabs.__getitem__)
    with source.text(newline="") as stream:
        for _ in range(skipped):
            next(stream, "")
        lines = _first_disputed(stream)
    return bool(lines) and all(line.count("\t") == usual for line in lines)


def _is_quoted(cell: str) -> bool:
    text = cell.strip()
    return len(text) > 1 and text[0] == text[-1] == '"'


def _has_quotes(source: ImportSource) -> bool:
    with source.text(newline="") as stream:
        while chunk := stream.read(_CHUNK_CHARACTERS):
            source.advance("reading")
            if '"' in chunk:
                return True
    return False


def _first_disputed(stream: Iterable[str]) -> list[str]:
    """The lines of the first row that quoting would cut otherwise than tabs and line ends do."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in stream:
            taken.append(line)
            yield line

    try:
        for cells in csv.reader(lines(), delimiter="\t", strict=True):
            if len(taken) > 1 or 0 < len(cells) <= taken[0].count("\t"):
                return taken[:1] + [line for line in taken[1:] if line.strip()]
            taken.clear()
    except csv.Error:
        return taken[:1]
    return []
