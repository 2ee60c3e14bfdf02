"""The edits that every piece of a user's code gets before QuickJS runs it. No line moves.

The code that they add calls `$mapfold`, the runtime's table of hooks.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

import quickjs
from tree_sitter import Node

from mapfold.core.javascript.nodes import has_optional_mark
from mapfold.core.javascript.rewrite import Edit, Rewritten, rewrite, wrap
from mapfold.core.javascript.runtime.appending import append_in_place
from mapfold.core.javascript.syntax import (
    LOOPS,
    child,
    descendants,
    parse,
    parts,
    text_of,
    unwrapped,
)

Instrumentation = Callable[[Node], Iterable[Edit]]

_COMPILER_STACK_BYTES = 4 * 2**20
_REFUSAL = 'throw new RangeError("the code is nested too deeply")'
_LINE_MARK = "void 0;"
_UNNOTED_STATEMENTS = frozenset(
    {
        *("variable_declaration", "lexical_declaration", "return_statement", "throw_statement"),
        *("if_statement", "switch_statement", "for_statement", "for_in_statement"),
        "while_statement",
    }
)
_STATEMENT_LISTS = frozenset({"program", "statement_block", "switch_case", "switch_default"})


def instrumented(
    source: str, extra_edits: Instrumentation | None, *, appends_in_place: bool = False
) -> Rewritten:
    """The source with these edits. One with a syntax error stays as it is, for QuickJS to judge."""
    root = parse(source)
    if root.has_error and _is_too_deep_to_compile(source):
        return rewrite(_REFUSAL, ())
    nodes = () if root.has_error else descendants(root)
    kinds = [kind for kind in (_line_mark, _spread_call, extra_edits) if kind]
    edits = [edit for node in nodes for kind in kinds for edit in kind(node)]
    if appends_in_place and not root.has_error:
        edits += append_in_place(root)
    return rewrite(source, edits)


def before_statement(statement: Node, code: str) -> list[Edit]:
    """The edits that run `code` first, with braces if the statement is a body by itself."""
    parent = statement.parent
    if not parent or parent.type == "labeled_statement":
        return []
    if parent.type in _STATEMENT_LISTS:
        return wrap(statement, code)
    bodies = [parent.child_by_field_name(name) for name in ("body", "consequence")]
    is_body = statement in bodies or parent.type == "else_clause"
    return wrap(statement, "{" + code, "}") if is_body else []


def count_iterations(node: Node) -> list[Edit]:
    """The edits that make a loop call `$iteration$`, which can end an endless one by a count."""
    return wrap(child(node, "body"), "{$iteration$();", "}") if node.type in LOOPS else []


def _is_too_deep_to_compile(source: str) -> bool:
    """QuickJS takes quadratic time over nested statements, and a run's stack has room for minutes.

    So a context with a small stack compiles the source first, and runs none of it.
    """
    context = quickjs.Context()
    context.set_max_stack_size(_COMPILER_STACK_BYTES)
    try:
        context.eval(f"throw 0;{source}".encode(errors="replace").decode().replace("\0", " "))
    except quickjs.JSException as error:
        return str(error).startswith("RangeError")
    return False


def _line_mark(node: Node) -> list[Edit]:
    """An empty expression before a statement, which gives it a line number and compiles to nothing.

    QuickJS notes a line only at calls and expression statements, so a failure in
    `return this.a.b` would be put on some earlier line.
    """
    if node.type == "expression_statement" and node.children[-1].type == "string":
        return wrap(node, "", ";")  # QuickJS would miss a "use strict" that a mark follows.
    return before_statement(node, _LINE_MARK) if node.type in _UNNOTED_STATEMENTS else []


def _spread_call(node: Node) -> list[Edit]:
    """`f(...list)` as `$mapfold.spread(f)([...list])`, which takes over 65,535 arguments."""
    if node.type not in ("call_expression", "new_expression"):
        return []
    arguments = node.child_by_field_name("arguments")
    if not arguments or not any(part.type == "spread_element" for part in parts(arguments)):
        return []
    opening, closing = arguments.start_byte, arguments.end_byte - 1
    if node.type == "new_expression":
        keyword = node.start_byte
        return [
            Edit(keyword, keyword + len("new"), "$mapfold.spreadNew("),
            Edit(opening, opening + 1, ")(["),
            Edit(closing, closing + 1, "])"),
        ]
    callee = child(node, "function")
    owner = unwrapped(callee).child_by_field_name("object")
    is_optional, has_optional_owner = has_optional_mark(node), has_optional_mark(callee)
    # Wrapping the start of `a?.b.c(...list)` would keep its `?.` from skipping the rest.
    is_within_chain = "?." in text_of(callee) and not has_optional_owner
    if is_within_chain or text_of(owner or callee) in ("super", "eval", "import"):
        return []
    hook = "$mapfold.spreadMethod(" if owner else "$mapfold.spread("
    return [
        *wrap(callee, hook, ", true)" if is_optional else ")?." if has_optional_owner else ")"),
        *(wrap(owner, "$mapfold.receiver(", ")") if owner else []),
        Edit(opening, opening + 1, "(["),
        Edit(closing, closing + 1, "])"),
    ]
