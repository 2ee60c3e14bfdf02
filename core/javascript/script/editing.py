"""The smallest changes of a script's text that set an option, the input or a parameter."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from tree_sitter import Node

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.literal import parse_literal
from mapfold.core.javascript.nodes import arguments_of, member_holding, members
from mapfold.core.javascript.notation import shell_text
from mapfold.core.javascript.rewrite import Edit, rewrite
from mapfold.core.javascript.script.calls import CallSite
from mapfold.core.javascript.script.outline import Outline
from mapfold.core.javascript.script.writing import collection_path, database_path, is_db_member
from mapfold.core.javascript.syntax import code_end, code_of, line_of, parts


def with_option(outline: Outline, call: CallSite, name: str, code: str | None) -> str:
    """The text, with `code` as the option's value, or without the option."""
    options = call.options
    if name in call.fields and code is not None and options != call.fields[name]:
        return _edited(outline, [_new_value(call.fields[name], name, code)])
    _require(call.is_plain, call.node, f"set {name}")
    if options and options.type == "object":
        if code is not None:
            return _edited(outline, _additions(outline, options, [f"{name}: {code}"]))
        return _edited(outline, _removal(call.fields[name]) if name in call.fields else [])
    given = {key: code_of(call.fields[key]) for key in call.fields if key == "out"} | {name: code}
    literal = "{" + ", ".join(f"{key}: {text}" for key, text in given.items() if text) + "}"
    last = arguments_of(call.node)[-1]
    if options is None:
        return _edited(outline, [Edit(code_end(last), code_end(last), f", {literal}")])
    is_name = name == "out" and code is not None and code.startswith('"')
    return _edited(outline, [_replacement(last, code if code and is_name else literal)])


def with_input(outline: Outline, call: CallSite, collection: str, database: str | None) -> str:
    """The text, with another input. An empty `database` is the current one; None keeps it."""
    owner, name = outline.split_receiver(call.receiver)
    path = code_of(owner) if database is None else database_path(database)
    if call.is_command:
        named = _new_value(call.input_node, "mapReduce", shell_text(collection))
        return _edited(outline, [_replacement(owner, path), named])
    is_blank = code_of(call.receiver) == collection_path(code_of(owner), "")
    _require(name is not None or is_blank, call.receiver, "choose the input")
    return _edited(outline, [_replacement(call.receiver, collection_path(path, collection))])


def with_scope(outline: Outline, call: CallSite, values: Mapping[str, str]) -> str:
    """The text, with these names and their code added to the call's `scope`."""
    pairs = [f"{name}: {code}" for name, code in values.items()]
    if "scope" not in call.fields:
        return with_option(outline, call, "scope", "{" + ", ".join(pairs) + "}")
    scope = outline.assignments.resolve(call.fields["scope"])
    # An object that is written elsewhere may come before the names have their values.
    if scope.type == "object" and scope == call.fields["scope"]:
        new = [pair for name, pair in zip(values, pairs, strict=True) if name not in members(scope)]
        return _edited(outline, _additions(outline, scope, new))
    merged = f"Object.assign({{{', '.join(pairs)}}}, {code_of(call.fields['scope'])})"
    return with_option(outline, call, "scope", merged)


def with_parameters(outline: Outline, values: Mapping[str, str]) -> str:
    """The text, with each value in place of its parameter's. No line moves."""
    edits = []
    for name, typed in values.items():
        if not (node := outline.parameter_nodes.get(name)):
            known = ", ".join(outline.parameter_nodes) or "none"
            message = f"the script has no parameter {name}; it has {known}"
            raise Error(ErrorCode.BadValue, message)
        code = shell_text(parameter_value(typed))
        edits.append(_replacement(node, "\n" * code_of(node).count("\n") + code))
    return _edited(outline, edits)


def with_plain_inputs(outline: Outline) -> str:
    """The text, with `getCollection` for an input such as `db.stats`, which is also a method."""
    edits = set()
    for call in outline.step_calls:
        owner, name = outline.split_receiver(call.receiver)
        if name and is_db_member(name.partition(".")[0]) and "\n" not in code_of(call.receiver):
            edits.add(_replacement(call.receiver, collection_path(code_of(owner), name)))
    return _edited(outline, edits)


def parameter_value(typed: str) -> object:
    """A shell literal's value, or else the text itself."""
    try:
        return parse_literal(typed)
    except Error:
        return typed


def _require(is_possible: bool, node: Node, action: str) -> None:
    if not is_possible:
        message = f"line {line_of(node)} computes this, so {action} there"
        raise Error(ErrorCode.BadValue, message, {"line": line_of(node)})


def _edited(outline: Outline, edits: Iterable[Edit]) -> str:
    return rewrite(outline.text, edits).code


def _replacement(node: Node, code: str) -> Edit:
    return Edit(node.start_byte, code_end(node), code)


def _new_value(value: Node, name: str, code: str) -> Edit:
    is_whole_member = value.type in ("shorthand_property_identifier", "method_definition")
    return _replacement(value, f"{name}: {code}" if is_whole_member else code)


def _additions(outline: Outline, literal: Node, pairs: list[str]) -> list[Edit]:
    """New first members of an object, laid out as its present first is. No comma has to change."""
    if not parts(literal):
        return [Edit(literal.start_byte + 1, literal.start_byte + 1, ", ".join(pairs))]
    first, *rest = parts(literal)
    is_command = next(iter(members(literal))) in ("mapReduce", "mapreduce")
    if is_command and not rest:
        return [Edit(code_end(first), code_end(first), "".join(f", {pair}" for pair in pairs))]
    start = (rest[0] if is_command else first).start_byte  # A command's name must stay first.
    indent = re.search(rb"\n[ \t]*\Z", outline.text.encode(errors="replace")[:start])
    gap = indent[0].decode() if indent else " "
    return [Edit(start, start, "".join(f"{pair},{gap}" for pair in pairs))]


def _removal(value: Node) -> list[Edit]:
    """A member goes with its comma, and with the space on one side of it. Comments stay."""
    pair = member_holding(value)
    assert pair.parent
    tokens = pair.parent.children
    at = tokens.index(pair)
    previous, following = tokens[at - 1], tokens[at + 1]
    comma = next((each for each in tokens[at:] if each.type == ","), None)
    if comma == following and (after := tokens[at + 2]).type not in ("}", "comment"):
        return [Edit(pair.start_byte, after.start_byte, "")]
    # The line break after a comment has to stay.
    start = pair.start_byte if previous.type == "comment" else previous.end_byte
    comma = comma or next((each for each in reversed(tokens[:at]) if each.type == ","), None)
    commas = [Edit(comma.start_byte, comma.end_byte, "")] if comma else []
    return [Edit(start, code_end(pair), ""), *commas]
