"""An update of many documents, worked out once for each distinct value of a field."""

from __future__ import annotations

from collections.abc import Mapping

import msgspec

from mapfold.core.query.filters import Filter
from mapfold.core.query.updates.edit import Location, UpdateTarget
from mapfold.core.query.updates.tree import Node
from mapfold.core.values.stored import check_size, decode_field, encode_field, stored_name
from mapfold.core.values.types import MISSING

_MOST_KNOWN_BYTES = 16 * 2**20
_LONGEST_KNOWN = 1024
_ENTRY_BYTES = 250  # What Python takes for one, beside its texts.

_split = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_join = msgspec.json.Encoder().encode

# A field's new text, which is None if it is absent, and whether that is sure to count as a change.
_Result = tuple[msgspec.Raw | None, bool]


class FieldwiseUpdate:
    """Edits of top-level fields, each of which depends on nothing but its field's old value."""

    def __init__(self, edits: Mapping[str, Node], query: Filter) -> None:
        self._query = query
        self._room = _MOST_KNOWN_BYTES
        self._fields: list[tuple[str, str, Node, dict[bytes, _Result]]] = [
            (stored_name(name), name, node, {}) for name, node in edits.items()
        ]

    def changed(self, body: str) -> tuple[str, bool]:
        """As `Update.changed`, except that errors do not name the document."""
        texts, target, counts_as_changed = _split(body), None, False
        for label, name, node, known in self._fields:
            old = bytes(texts.get(label, b""))
            if (result := known.get(old)) is None:
                target = target or UpdateTarget({}, self._query)
                result = _edited(old, name, node, target)
                size = len(old) + len(result[0] or b"")
                if size <= _LONGEST_KNOWN and self._room > 0:
                    known[old] = result
                    self._room -= size + _ENTRY_BYTES
            new, counts = result
            counts_as_changed |= counts
            if new is not None:
                texts[label] = new
            elif old:
                del texts[label]
        text = check_size(_join(texts).decode())
        return text, counts_as_changed or text != body


def _edited(text: bytes, name: str, node: Node, target: UpdateTarget) -> _Result:
    old = decode_field(text) if text else MISSING
    target.document, target.counts_as_changed = {name: old} if text else {}, False
    new = node.apply(old, Location(target, (name,)))
    return None if new is MISSING else msgspec.Raw(encode_field(new)), target.counts_as_changed
