"""Code that uses `await` outside any function, rewritten as the call of an async function."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node

from mapfold.core.javascript.rewrite import Edit, rewrite, wrap
from mapfold.core.javascript.scopes import declared_by, declared_names
from mapfold.core.javascript.syntax import CALLABLES, child, code_end, parse, parts, text_of

_PLACEHOLDER = "$unused"


def as_async_call(code: str) -> str:
    """The code as it is, unless it awaits. Its `var`s and functions stay global; no line moves.

    The call's promise gives the value of the last statement, if that is an expression.
    """
    if "await" not in code or (root := parse(code)).has_error:
        return code
    nodes = list(_outside_functions(root))
    if not any(node.type == "await" for node in nodes):
        return code
    statements = parts(root)
    lexical = (each for each in statements if each.type == "lexical_declaration")
    local = {text_of(binding.name) for each in lexical for binding in declared_by(each)}
    names = [name for name in declared_names(root) if name not in local]
    functions = [text_of(child(each, "name")) for each in statements if each.type in CALLABLES]
    opening = f"var {', '.join(names)}; " if names else ""
    opening += "(async () => { " + "".join(f"globalThis.{name} = {name}; " for name in functions)
    edits = [edit for node in nodes for edit in _as_assignments(node)]
    if (last := statements[-1]).type == "expression_statement":
        edits += wrap(parts(last)[0], "return (", ")")
    edits.append(Edit(code_end(last), code_end(last), " })()"))
    return opening + rewrite(code, edits).code


def _outside_functions(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += (part for part in node.children if part.type not in CALLABLES)


def _as_assignments(node: Node) -> Iterator[Edit]:
    """`var a = 1` as `var $unused = (a = 1)`, which may stand wherever the first may."""
    if node.type == "variable_declaration":
        for declarator in parts(node):
            if declarator.child_by_field_name("value"):
                yield from wrap(declarator, f"{_PLACEHOLDER} = (", ")")
            else:
                yield Edit(declarator.start_byte, declarator.end_byte, _PLACEHOLDER)
    elif node.type == "for_in_statement" and text_of(node.child_by_field_name("kind")) == "var":
        keyword = child(node, "kind")
        yield Edit(keyword.start_byte, keyword.end_byte, "")
