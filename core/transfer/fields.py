"""The options that convert, rename, leave out and trim the fields of JSON and BSON documents."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing
from decimal import Decimal
from typing import Any

from bson import Decimal128

from mapfold.core.advice import Advice, Note
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import brief
from mapfold.core.transfer.options import settled_by
from mapfold.core.transfer.source import ImportSource, Record
from mapfold.core.transfer.tables.cells import cell_text
from mapfold.core.transfer.tables.spellings import spellings
from mapfold.core.values.depth import refusing_depth
from mapfold.core.values.types import Document, date_at, is_number, type_name

_SECONDS_BELOW = 10**11  # As seconds this is the year 5138, and as milliseconds 1973.
_OWN_TYPES = {"date": "date", "boolean": "bool", "objectId": "objectId", "json": "object"}


def edits_fields(source: ImportSource) -> bool:
    return bool(source.options.named_fields or source.options.trim)


def edited(
    source: ImportSource, records: Generator[Record, None, None]
) -> Generator[Record, None, None]:
    with closing(records):
        if not edits_fields(source):
            yield from records
            return
        editor = _FieldEditor(source)
        yield from map(editor.edit, records)
    for name in editor.unmet:
        source.note(f"no document has the field {name}")


class _FieldEditor:
    """A dotted path reaches into every element of an array. A field is renamed where it stands."""

    def __init__(self, source: ImportSource) -> None:
        self._source, self._options = source, source.options
        self._spellings = {
            name: spellings(kind, source.options) for name, kind in source.options.types.items()
        }
        self._line = 0
        self.unmet = source.options.named_fields

    @refusing_depth()
    def edit(self, record: Record) -> Record:
        self._line = record.line
        return record._replace(document=self._document(record.document, ""))

    def _document(self, document: Document, prefix: str) -> Document:
        result: Document = {}
        for name, value in document.items():
            self.unmet.pop(path := prefix + name, None)
            if path in self._options.omit:
                continue
            new_name = self._options.rename.get(path, name).removeprefix(prefix) or name
            if new_name in result:
                raise self._error("rename", path, f"two fields would be called {new_name}")
            result[new_name] = self._value(value, path)
        return result

    def _value(self, value: Any, path: str) -> Any:
        if type(value) is list:
            return [self._value(item, path) for item in value]
        if type(value) is dict:
            return self._document(value, f"{path}.")
        if type(value) is str and self._options.trim:
            value = value.strip()
        return self._typed(value, path) if path in self._spellings and value is not None else value

    def _typed(self, value: Any, path: str) -> Any:
        kind = self._options.types[path]
        text = str(value) if type_name(value) == "objectId" else cell_text(value)
        if kind == "text":
            return text
        if _OWN_TYPES.get(kind) == type_name(value) or (kind == "number" and is_number(value)):
            return value
        if kind == "decimal" and is_number(value):
            return Decimal128(text)
        if not text.strip():
            return None
        readings = [each.read(text.strip()) for each in self._spellings[path]]
        if not (found := [each for each in readings if each is not None]):
            if kind == "date" and isinstance(value, int | float) and abs(value) < 2**53:
                return date_at(round(value * 1000 if abs(value) < _SECONDS_BELOW else value))
            raise self._error("types", path, f"{brief(value, 40)} in the field {path} is no {kind}")
        # Whoever writes a number as JSON text writes it with a point.
        if str(found[0]) != str(found[-1]) and (kind == "date" or "," in text):
            option = "date_order" if kind == "date" else "decimal"
            doubt = f"{text} in the field {path} can be read in two ways; use "
            raise self._error(option, path, Note(doubt, Advice(option)))
        is_decimal = kind == "decimal" or type(found[0]) is Decimal
        return Decimal128(str(found[0])) if is_decimal else found[0]

    def _error(self, option: str, path: str, reason: str) -> Error:
        return settled_by(option, self._source.error(reason, self._line, ErrorCode.BadValue), path)
