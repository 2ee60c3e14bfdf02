"""A command's parts as the script's literals spell them, where JavaScript would change them.

It would round a 19-digit integer, and move a field named `2` to the front of a sort.
"""

from __future__ import annotations

from typing import Any

from tree_sitter import Node

from mapfold.core.javascript.nodes import method_of
from mapfold.core.javascript.script.calls import CallSite
from mapfold.core.javascript.script.outline import Outline, written_value
from mapfold.core.javascript.script.query_calls import chain_of
from mapfold.core.javascript.script.stages import stage_list, stages_in_run
from mapfold.core.javascript.syntax import ancestors, child, descendants, parts, text_of
from mapfold.core.values.stored import canonical
from mapfold.core.values.types import Document


def exact_fields(outline: Outline, call: CallSite, command: Document) -> Document:
    if "find" in command:
        return _exact_query(call, command)
    stages, holder = command.get("pipeline"), stage_list(outline)
    if type(stages) is not list or not holder or not _is_untouched(holder, call, outline):
        return {}
    if any(type(stage) is not dict for stage in stages):
        return {}
    if not (written := stages_in_run(outline, stages)):
        return {}
    return {
        "pipeline": [_exact(each.node, stage) for each, stage in zip(written, stages, strict=True)]
    }


def exact_options(call: CallSite, command: Document) -> Document:
    """Those of a map/reduce, if they are written in its call."""
    is_in_call = call.is_plain and call.options in parts(child(call.node, "arguments"))
    names = [name for name in ("query", "sort", "scope") if is_in_call and name in command]
    return {name: _exact(call.fields.get(name), command[name]) for name in names}


def _exact_query(call: CallSite, command: Document) -> Document:
    """Only of a cursor that nothing else gets hold of, and so changes."""
    chain = chain_of(call.node)
    nodes = dict(zip(("filter", "projection"), parts(child(call.node, "arguments")), strict=False))
    for link in chain[1:]:
        if (name := method_of(link)) in ("sort", "projection"):
            nodes |= dict(zip([name], parts(child(link, "arguments")), strict=False))
    holder = chain[-1].parent
    is_kept = holder and holder.type not in ("expression_statement", "arguments")
    names = [] if call.is_command else ["filter"] if is_kept else list(nodes)
    return {name: _exact(nodes.get(name), command[name]) for name in names if name in command}


def _is_untouched(holder: Node, call: CallSite, outline: Outline) -> bool:
    """Whether the list is written in the call, or in a variable that only the call uses."""
    if call.node in ancestors(holder):
        return True
    names = [each.name for each in outline.assignments.all if each.value == holder]
    uses = [node for node in descendants(outline.root) if node.type == "identifier"]
    own = [node for node in uses if [text_of(node)] == names]
    return len(own) == 2 and call.node in ancestors(own[-1])


def _exact(node: Node | None, evaluated: Any) -> Any:
    value = written_value(node).value if node else None
    return canonical(value) if type(value) is dict and type(evaluated) is dict else evaluated
