"""Following a renamed collection through the places where a script spells out its name."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node

from mapfold.core.javascript.nodes import members, method_of, receiver_of
from mapfold.core.javascript.notation import shell_text
from mapfold.core.javascript.rewrite import Edit, rewrite
from mapfold.core.javascript.script.calls import CallSite
from mapfold.core.javascript.script.outline import Outline, written_value
from mapfold.core.javascript.script.stages import stage_list
from mapfold.core.javascript.script.writing import collection_path
from mapfold.core.javascript.syntax import code_end, descendants, parts
from mapfold.core.namespace import DEFAULT_DATABASE, Namespace

_OUT_MODES = ("replace", "merge", "reduce")
# The option by which each stage names a collection, if its operand is not just the name.
_NAMING_STAGES = {
    "$lookup": "from",
    "$graphLookup": "from",
    "$unionWith": "coll",
    "$out": "coll",
    "$merge": "into",
}


def with_renamed_collection(outline: Outline, old: Namespace, new: Namespace, database: str) -> str:
    """The text, with `new` for `old` as an input, in `out` or a stage, or as `db.NAME`.

    Both are of one database. The script starts in `database`, or else the default one. A name
    that is computed, or whose database is, stays as it is.
    """
    start = database or DEFAULT_DATABASE
    edits = {
        Edit(name.start_byte, name.end_byte, shell_text(new.collection))
        for call in outline.step_calls
        for owner, name in _names_in(outline, call, start)
        if (owner, written_value(name).value) == (old.database, old.collection)
    }
    for path in _collection_paths(outline):
        owner, name = outline.split_receiver(path)
        if name == old.collection and outline.database_of(owner, start) == old.database:
            edits.add(Edit(code_end(owner), code_end(path), collection_path("", new.collection)))
    return rewrite(outline.text, edits).code


def _collection_paths(outline: Outline) -> Iterator[Node]:
    """A `db.totals.drop()` that kept the old name would let the next run count twice."""
    for node in descendants(outline.root):
        if method_of(node) not in (None, "getCollection"):
            yield receiver_of(node)
    yield from (each.value for each in outline.assignments.all)


def _names_in(outline: Outline, call: CallSite, start: str) -> Iterator[tuple[object, Node]]:
    """The call's options that name a collection, each with the name of its database."""
    resolve = outline.assignments.resolve
    source = outline.database(call, start)
    if call.is_command:
        yield source, resolve(call.input_node)
    if holder := stage_list(outline):
        yield from _names_in_stages(outline, holder, source)
    if "out" not in call.fields:
        return
    out = resolve(call.fields["out"])
    if out.type != "object":
        yield source, out
        return
    fields = {name: resolve(value) for name, value in members(out).items()}
    target = written_value(fields["db"]).value if "db" in fields else source
    yield from ((target, fields[mode]) for mode in _OUT_MODES if mode in fields)


def _names_in_stages(
    outline: Outline, holder: Node, source: object
) -> Iterator[tuple[object, Node]]:
    resolve = outline.assignments.resolve
    documents = (node for stage in parts(holder) for node in descendants(resolve(stage)))
    for document in (node for node in documents if node.type == "object"):
        for stage, operand in members(document).items():
            if stage in _NAMING_STAGES:
                database, name = source, resolve(operand)
                for option in (_NAMING_STAGES[stage], "coll"):
                    fields = members(name) if name.type == "object" else {}
                    if "db" in fields:
                        database = written_value(resolve(fields["db"])).value
                    name = resolve(fields.get(option, name))
                yield database, name
