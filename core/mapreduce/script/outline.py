"""Where a script's text spells out the parts of its map/reduce call."""

from __future__ import annotations

from dataclasses import dataclass

from tree_sitter import Node

from mapfold.core.errors import Error
from mapfold.core.javascript.literal import parse_literal
from mapfold.core.javascript.names import FUNCTIONS, NAMES, key_name, member_name
from mapfold.core.javascript.source import function_node
from mapfold.core.javascript.syntax import (
    child,
    code_end,
    code_of,
    descendants,
    parts,
    text_of,
    unwrapped,
)

STAGES = ("map", "reduce", "finalize")

_LOOPS = ("for_statement", "for_in_statement", "while_statement", "do_statement")
_DECLARATIONS = ("variable_declaration", "lexical_declaration")


@dataclass(frozen=True)
class Outline:
    """`fields` are those of the command that the call spells as literals, or as named functions."""

    fields: dict[str, Node]
    is_whole_script: bool


def calls_in(root: Node) -> list[Node]:
    return [node for node in descendants(root) if node.type == "call_expression" and _is_job(node)]


def is_repeated(call: Node) -> bool:
    node = call.parent
    while node and node.type not in _LOOPS and _method(node) not in ("forEach", "map"):
        node = node.parent
    return node is not None


def outline(root: Node, call: Node) -> Outline:
    written = _written_fields(call)
    if written is None:
        return Outline({}, False)
    definitions = [pair for statement in parts(root) for pair in _definitions(statement)]
    defined = dict(definitions)
    fields = {}
    for name, node in written.items():
        spelled = defined.get(text_of(node), node) if name in STAGES else node
        if spelled.type == "function_declaration" or _is_literal(spelled):
            fields[name] = spelled
    shown = set(fields.values())
    in_editors = [fields[name] for name in (*STAGES, "query", "sort", "scope") if name in fields]
    spans = [range(field.start_byte, code_end(field)) for field in in_editors]
    comments = (node for node in descendants(root) if node.type == "comment")
    is_whole_script = (
        len(fields) == len(written)
        and _is_plain_path(child(call, "function"))
        and all(value in shown for _, value in definitions)
        and all(
            unwrapped(statement) == call or _definitions(statement) for statement in parts(root)
        )
        and all(any(comment.start_byte in span for span in spans) for comment in comments)
    )
    return Outline(fields, is_whole_script)


def outer_names(root: Node, functions: list[str]) -> list[str]:
    """The script's top-level variables that these functions mention, or that those do in turn."""
    defined = dict(pair for statement in parts(root) for pair in _definitions(statement))
    pending = list(filter(None, map(function_node, functions)))
    found: dict[str, None] = {}
    for function in pending:
        own_name = text_of(function.child_by_field_name("name"))
        for name in (text_of(node) for node in descendants(function) if node.type in NAMES):
            if name in defined and name not in found and name != own_name:
                found[name] = None
                pending.append(defined[name])
    return list(found)


def inner_text(node: Node) -> tuple[str, int]:
    """A part's text and first line. Parentheses hold the comments around it, and are left out."""
    text, line = code_of(node), node.start_point[0] + 1
    if node.type != "parenthesized_expression":
        return text, line
    return text[1:-1].removeprefix("\n").removesuffix("\n"), line + text.startswith("(\n")


def _method(node: Node) -> str | None:
    callee = node.child_by_field_name("function")
    return member_name(callee) if callee and callee.child_by_field_name("object") else None


def _is_job(call: Node) -> bool:
    if _method(call) != "runCommand":
        return _method(call) == "mapReduce"
    return any(name.lower() == "mapreduce" for name in _written_fields(call) or ())


def _written_fields(call: Node) -> dict[str, Node] | None:
    """None unless the text alone tells which expression each field gets."""
    arguments = parts(child(call, "arguments"))
    if any(argument.type == "spread_element" for argument in arguments):
        return None
    positional = ("map", "reduce") if _method(call) == "mapReduce" else ()
    fields = dict(zip(positional, arguments, strict=False))
    match arguments[len(positional) :]:
        case []:
            return fields
        case [out] if out.type == "string":
            return fields | {"out": out}
        case [options] if options.type == "object":
            for pair in parts(options):
                if pair.type == "shorthand_property_identifier":
                    fields[text_of(pair)] = pair
                elif pair.type == "pair" and (name := key_name(child(pair, "key"))):
                    fields[name] = child(pair, "value")
                else:
                    return None
            return fields
    return None


def _definitions(statement: Node) -> list[tuple[str, Node]]:
    if statement.type == "function_declaration":
        return [(text_of(child(statement, "name")), statement)]
    if statement.type in _DECLARATIONS:
        return [(text_of(parts(each)[0]), parts(each)[-1]) for each in parts(statement)]
    if (node := unwrapped(statement)).type == "assignment_expression":
        return [(text_of(child(node, "left")), child(node, "right"))]
    return []


def _is_literal(node: Node) -> bool:
    if unwrapped(node).type in FUNCTIONS:
        return True
    try:
        parse_literal(text_of(node))
    except Error:
        return False
    return True


def _is_plain_path(node: Node) -> bool:
    """Such as `db.getSiblingDB("shop").orders.mapReduce`."""
    while True:
        if node.type == "call_expression":
            if [part.type for part in parts(child(node, "arguments"))] != ["string"]:
                return False
            node = child(node, "function")
        elif (owner := node.child_by_field_name("object")) and member_name(node) is not None:
            node = owner
        else:
            return text_of(node) == "db"
