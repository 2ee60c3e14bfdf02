"""The rules for functions and statements, which declare the shadows of their variables."""

from __future__ import annotations

from tree_sitter import Node

from mapfold.core.causes.tracking.references import bindings
from mapfold.core.causes.tracking.rewriter import HOOKS, Rewriter, Rule, Tracked, hook, verbatim
from mapfold.core.insight.debugger.listing import directives
from mapfold.core.javascript.nodes import parameters
from mapfold.core.javascript.syntax import FUNCTIONS, child, code_of, parts, text_of

_ARGUMENTS = "$_given"


def _function(rewriter: Rewriter, node: Node) -> Tracked:
    if any(part.type in ("async", "*") for part in node.children):
        return verbatim(rewriter, node)
    body = child(node, "body")
    with rewriter.function_scope() as temporaries:
        shadows = [
            each for at, one in enumerate(parameters(node)) for each in _bound(rewriter, one, at)
        ]
        if body.type == "statement_block":
            opening = "".join(code_of(each) + ";" for each in directives(body))
            ending = hook("end", rewriter.site(node))
            code = f"{rewriter.with_parts(body)[1:-1]}\n; {ending}"
        else:
            opening, code = "", _returning(rewriter, body)
    declared = [f"{HOOKS} = $mapfold.tracker", f"{_ARGUMENTS} = {hook('enter')}"]
    block = f"{{ {opening} var {', '.join(declared + shadows + temporaries)}; {code} }}"
    return Tracked(rewriter.with_parts(node, {p: code_of(p) for p in parts(node)} | {body: block}))


def _bound(rewriter: Rewriter, parameter: Node, position: int) -> list[str]:
    if parameter.type == "rest_pattern" and (name := parts(parameter)[0]).type == "identifier":
        gather = hook("rest", rewriter.site(name), text_of(name), _ARGUMENTS, position)
        return [f"{rewriter.shadow(text_of(name))} = {gather}"]
    given = Tracked(f"{_ARGUMENTS}[{2 * position}]", f"{_ARGUMENTS}[{2 * position + 1}]")
    return list(bindings(rewriter, parameter, given))


def _returning(rewriter: Rewriter, node: Node) -> str:
    return f"return {hook('leave', rewriter.site(node), *rewriter.tracked(node))};"


def _return(rewriter: Rewriter, node: Node) -> Tracked:
    if parts(node):
        return Tracked(_returning(rewriter, parts(node)[0]))
    return Tracked(f"return {hook('end', rewriter.site(node))};")


def _expression(rewriter: Rewriter, node: Node) -> Tracked:
    """It must not begin with a bracket, which would continue a line that has no semicolon."""
    return Tracked(f"void 0, {rewriter.with_parts(node)}")


def _declarator(rewriter: Rewriter, node: Node) -> Tracked:
    target, source = child(node, "name"), node.child_by_field_name("value")
    if not source:
        name = text_of(target)
        shadow = rewriter.shadow(name)
        kept = shadow if node.parent and node.parent.type == "variable_declaration" else 0
        return Tracked(f"{name}, {shadow} = {hook('at', rewriter.site(node), name, kept)}")
    given, whole = rewriter.tracked(source), rewriter.temporary()
    value = given.value if target.type == "identifier" else f"({whole} = {given.value})"
    shadows = bindings(rewriter, target, Tracked(whole, given.origin))
    return Tracked(", ".join([f"{code_of(target)} = {value}", *shadows]))


def _for_each(rewriter: Rewriter, node: Node) -> Tracked:
    target, source, body = (child(node, name) for name in ("left", "right", "body"))
    whole, position = rewriter.temporary(), rewriter.temporary()
    if text_of(child(node, "operator")) == "of":
        opening = f"{position}++;"
        shadows = bindings(rewriter, target, Tracked(whole), (position,))
    else:
        opening = ""
        name = hook("name", whole, text_of(target)) if target.type == "identifier" else "0"
        shadows = bindings(rewriter, target, Tracked("void 0", name))
    kind = text_of(node.child_by_field_name("kind"))
    opening += "".join(
        f"{kind} ({shadow});" if not kind else f"{kind} {shadow};" for shadow in shadows
    )
    codes = {
        target: code_of(target),
        source: f"({whole} = {rewriter.code(source)}, {position} = -1, {whole})",
        body: f"{{ {opening} {rewriter.code(body)}\n}}",
    }
    return Tracked(rewriter.with_parts(node, codes))


def _catch(rewriter: Rewriter, node: Node) -> Tracked:
    caught = node.child_by_field_name("parameter")
    return Tracked(rewriter.with_parts(node, {caught: code_of(caught)} if caught else {}))


RULES: dict[str, Rule] = {
    **dict.fromkeys([*FUNCTIONS, "method_definition"], _function),
    **dict.fromkeys(["generator_function", "generator_function_declaration"], verbatim),
    **dict.fromkeys(["field_definition", "class_static_block"], verbatim),
    "return_statement": _return,
    "expression_statement": _expression,
    "variable_declarator": _declarator,
    "for_in_statement": _for_each,
    "catch_clause": _catch,
}
