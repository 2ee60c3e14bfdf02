"""A value's provenance in words. Every clause stands for something that the replay observed."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tree_sitter import Node

from mapfold.core.causes.cause import Cause, OddCell
from mapfold.core.causes.links import Link
from mapfold.core.insight.debugger.debuggee import StageCall
from mapfold.core.javascript.rewrite import Edit, rewritten_node
from mapfold.core.javascript.source import SourcePlace
from mapfold.core.javascript.syntax import (
    CALLABLES,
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


def cause_from(cell: OddCell, provenance: Sequence[Link], step: int, placer: Placer) -> Cause:
    """`provenance` leads back from the cell."""
    wording, root = _Wording(provenance, placer), provenance[-1]
    fault = wording.fault
    linked = [*reversed(provenance), *filter(None, [root.via])]
    document = next((link.document for link in linked if link.document is not MISSING), MISSING)
    subject = fault.document if fault.stage == "map" else cell.key
    call = StageCall(fault.stage, subject) if fault.stage else None
    stored_path = tuple(root.path) if root.source == "document" and not root.is_missing else ()
    place, condition = wording.place(fault), _condition(fault, root)
    return Cause(cell, wording.reason(), step, place, call, document, stored_path, condition)


def _condition(fault: Link, root: Link) -> str:
    """A test that the code which was to blame has the value that it had. It calls nothing."""
    is_operation = fault.inputs is not None
    node = fault.operand_node(fault.blamed) if is_operation else fault.node
    if not node or any(each.is_named and each.type not in _READS for each in descendants(node)):
        return ""
    if root.type in ("object", "array", "invalid-date") or root.value.endswith('…"'):
        return f"typeof ({code_of(node)}) === '{'string' if root.type == 'string' else 'object'}'"
    return f"Object.is({code_of(node)}, {root.value})"


class _Wording:
    def __init__(self, provenance: Sequence[Link], placer: Placer) -> None:
        self._placer, self._root = placer, provenance[-1]
        self._operation = next(
            (link for link in reversed(provenance) if link.inputs is not None), None
        )
        # A field that an emitted value lacks goes wrong where it is read, not at the emit.
        is_lacking = self._root.name and self._root.operand is not None and len(provenance) > 1
        first = provenance[-2] if is_lacking and provenance[-2].site else self._root
        self.fault = first if first.is_odd and first.site else self._operation or first

    def place(self, link: Link) -> SourcePlace | None:
        if not (link.site and (node := link.node)):
            return None
        line = last_line_of(node) if node.type in CALLABLES else line_of(node)
        return self._placer(link.site.source, link.stage, line)

    def reason(self) -> str:
        fault, operation = self.fault, self._operation
        if not fault.site:
            start = "Map emitted it" if fault.source in ("key", "value") else "Reduce returned it"
            return f"{start}, but no operation was seen to make it. The trail ends there."
        if operation is fault:
            sentence = f"{self._culprit(fault)}{_effect(fault)} ({self.place(fault)})"
            if fault is self._root and fault.inputs:
                sentence += f", given {' and '.join(fault.inputs)}"
        else:
            sentence = f"{_statement(fault)} ({self.place(fault)})"
            if operation:
                is_elsewhere = self.place(operation) != self.place(fault)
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
            is_told = root.is_odd or root is self.fault or not root.path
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
        if root is not self.fault:
            is_emitted = root.stage == "map" != self.fault.stage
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
