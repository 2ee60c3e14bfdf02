"""A bounded number of the input's documents, with their stored texts."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec import Struct

from mapfold.core.values.stored import encode
from mapfold.core.values.types import Document


class InputPage(Struct, frozen=True):
    """A stretch of the input that begins at `start`."""

    start: int
    documents: list[Document]
    texts: list[str]
    has_more: bool

    @classmethod
    def of(cls, rows: Iterable[Document], start: int, most: int, characters: int) -> InputPage:
        documents: list[Document] = []
        texts: list[str] = []
        for document in rows:
            if len(documents) == most or characters <= 0:
                return cls(start, documents, texts, True)
            documents.append(document)
            texts.append(encode(document))
            characters -= len(texts[-1])
        return cls(start, documents, texts, False)

    def __contains__(self, position: int) -> bool:
        return 0 <= position - self.start < len(self.documents)
