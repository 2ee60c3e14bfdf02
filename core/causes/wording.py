"""A trail in words. Every clause stands for something that the replay observed."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tree_sitter import Node

from mapfold.core.causes.cause import Cause, OddCell
from mapfold.core.causes.links import Link
from mapfold.core.insight.debugger.debuggee import Call
from mapfold.core.insight.debugger.listing import CALLABLES
from mapfold.core.javascript.rewrite import Edit, rewritten_node
from mapfold.core.javascript.source import SourcePlace
from mapfold.core.javascript.syntax import (
    child,
    code_end,
    code_of,
    descendants,
    last_line_of,
    line_of,
)
from mapfold.core.values.types import MISSING
from mapfold.core.wording import shortened

# Where a line of the function with this text is, when it is called in this stage.
Placer = Callable[[str, str | None, int], SourcePlace]

_LONGEST_CODE, _LONGEST_BYSTANDER = 70, 20
_NOUNS = {"string": "the text ", "object": "the object ", "array": "the array "}
_READS = frozenset(
    {
        *("identifier", "property_identifier", "this", "number", "string", "string_fragment"),
        *("member_expression", "subscript_expression", "optional_chain"),
    }
)
_WRITTEN_OUT = ("NaN", "Infinity", "-Infinity", "undefined", "null")


def cause_from(cell: OddCell, trail: Sequence[Link], step: int, placer: Placer) -> Cause:
    """`trail` leads back from the cell."""
    wording, root = _Wording(trail, placer), trail[-1]
    origin = wording.origin
    linked = [*reversed(trail), *filter(None, [root.via])]
    document = next((link.document for link in linked if link.document is not MISSING), MISSING)
    subject = origin.document if origin.stage == "map" else cell.key
    call = Call(origin.stage, subject) if origin.stage else None
    stored_path = tuple(root.path) if root.source == "document" and not root.is_missing else ()
    place, condition = wording.place(origin), _condition(origin, root)
    return Cause(cell, wording.reason(), step, place, call, document, stored_path, condition)


def _condition(origin: Link, root: Link) -> str:
    """A test that the code which was to blame has the value that it had. It calls nothing."""
    is_operation = origin.inputs is not None
    node = origin.operand_node(origin.blamed) if is_operation else origin.node
    if not node or any(each.is_named and each.type not in _READS for each in descendants(node)):
        return ""
    if root.type in ("object", "array", "invalid-date") or root.value.endswith('…"'):
        return f"typeof ({code_of(node)}) === '{'string' if root.type == 'string' else 'object'}'"
    return f"Object.is({code_of(node)}, {root.value})"


class _Wording:
    def __init__(self, trail: Sequence[Link], placer: Placer) -> None:
        self._placer, self._root = placer, trail[-1]
        self._operation = next((link for link in reversed(trail) if link.inputs is not None), None)
        # A field that an emitted value lacks goes wrong where it is read, not at the emit.
        is_lacking = self._root.name and self._root.operand is not None and len(trail) > 1
        first = trail[-2] if is_lacking and trail[-2].site else self._root
        self.origin = first if first.is_odd and first.site else self._operation or first

    def place(self, link: Link) -> SourcePlace | None:
        if not (link.site and (node := link.node)):
            return None
        line = last_line_of(node) if node.type in CALLABLES else line_of(node)
        return self._placer(link.site.source, link.stage, line)

    def reason(self) -> str:
        origin, operation = self.origin, self._operation
        if not origin.site:
            start = "Map emitted it" if origin.source in ("key", "value") else "Reduce returned it"
            return f"{start}, but no operation was seen to make it. The trail ends there."
        if operation is origin:
            sentence = f"{self._culprit(origin)}{_effect(origin)} ({self.place(origin)})"
            if origin is self._root and origin.inputs:
                sentence += f", given {' and '.join(origin.inputs)}"
        else:
            sentence = f"{_statement(origin)} ({self.place(origin)})"
            if operation:
                is_elsewhere = self.place(operation) != self.place(origin)
                sentence += f", so {_effect(operation)}"
                sentence += f" ({self.place(operation)})" if is_elsewhere else ""
        return f"{sentence}. {self._background()}".strip()

    def _culprit(self, operation: Link) -> str:
        root = self._root
        if operation is root:
            return ""
        node = operation.operand_node(operation.blamed)
        subject = _quoted(code_of(node)) if node else "One of the values"
        return f"{subject} is {_NOUNS.get(root.type, '')}{root.value}, so "

    def _background(self) -> str:
        root, node = self._root, self._root.node
        field = _quoted(".".join(root.path))
        if root.source == "document" and root.is_missing:
            return f"The document has no field {field}."
        if root.source == "document":
            is_told = root.is_odd or root is self.origin or not root.path
            return "" if is_told else f"It comes from the document's field {field}."
        if root.source == "reduced" and root.is_missing:
            return f"What reduce returned has no field {field}."
        if root.is_missing and root.operand is not None:
            return f"What map emitted ({self.place(root)}) has no field `{_bare(root.name)}`."
        if root.owner is not None:
            return f"It is read from {root.owner}, which has no fields."
        if root.via and root.via.source == "document":
            field = _quoted(".".join(root.via.path))
            if root.via.is_missing:
                return f"The document has no field {field}."
            return f"That name comes from the document's field {field}."
        if root.source in ("key", "value"):
            return "Map emitted that value, but did not when it ran again. The trail ends there."
        if root is not self.origin:
            is_emitted = root.stage == "map" != self.origin.stage
            return f"Map made that value on {self.place(root)}." if is_emitted else ""
        is_read = root.type in ("undefined", "null") and not root.is_within
        is_plain = root.inputs is not None or is_read
        is_written = node and (node.type == "string" or code_of(node) in _WRITTEN_OUT)
        return "" if is_plain or is_written else "The trail ends there."


def _statement(link: Link) -> str:
    """What was wrong with a value that no operation made."""
    node = link.node
    assert node
    if link.source == "document" and link.type != "undefined":
        verb = "is already" if link.is_odd else "is"
        return f"The stored document's {_quoted('.'.join(link.path))} {verb} {link.value}"
    if node.type in CALLABLES or node.type == "return_statement":
        return "The function ends without returning a value"
    if node.type == "variable_declarator":
        return f"{_quoted(code_of(node))} is declared without a value"
    code = code_of(node)
    if node.type == "subscript_expression" and link.name:
        code = f"{code_of(child(node, 'object'))}[{link.name}]"
    if code == link.value:
        return f"The code gives {_quoted(code)}"
    return f"{'A part of ' * link.is_within}{_quoted(code)} is {link.value}"


def _effect(operation: Link) -> str:
    """What an operation made. Long operands that are not to blame are left out."""
    assert operation.site
    if operation.flaw == "name":
        return f"a field is named {operation.value}"
    _, node, operands = operation.site
    is_binary = node.child_by_field_name("right") is not None and operation.blamed >= 0
    others = [each for at, each in enumerate(operands) if is_binary and at != operation.blamed]
    edits = [Edit(each.start_byte, code_end(each), "…") for each in others if _is_long(each)]
    verb = "gives the text" if operation.type == "string" else "is"
    return f"{_quoted(rewritten_node(node, edits))} {verb} {operation.value}"


def _is_long(node: Node) -> bool:
    return node.type == "call_expression" or len(code_of(node)) > _LONGEST_BYSTANDER


def _bare(name: str | None) -> str:
    return (name or "").strip('"')


def _quoted(code: str) -> str:
    """A template's own backticks would end the quotation."""
    line = " ".join(code.split()).replace("`", "'")
    return f"`{shortened(line, _LONGEST_CODE)}`"
