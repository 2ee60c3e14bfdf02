"""Following a renamed collection through the places where a script spells out its name."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node

from mapfold.core.javascript.notation import shell_text
from mapfold.core.javascript.rewrite import Edit, rewrite
from mapfold.core.javascript.script.bindings import members
from mapfold.core.javascript.script.calls import CallSite, method_of
from mapfold.core.javascript.script.outline import Outline, written_value
from mapfold.core.javascript.script.writing import collection_path
from mapfold.core.javascript.syntax import child, code_end, descendants
from mapfold.core.namespace import DEFAULT_DATABASE, Namespace

_OUT_MODES = ("replace", "merge", "reduce")


def with_renamed_collection(outline: Outline, old: Namespace, new: Namespace, database: str) -> str:
    """The text, with `new` wherever it names `old` as an input, as an `out`, or as `db.NAME`.

    Both are of one database. The script starts in `database`, or else the default one. A name
    that is computed, or whose database is, stays as it is.
    """
    start = database or DEFAULT_DATABASE
    edits = {
        Edit(name.start_byte, name.end_byte, shell_text(new.collection))
        for call in outline.calls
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
            yield child(child(node, "function"), "object")
    yield from (each.value for each in outline.bindings.all)


def _names_in(outline: Outline, call: CallSite, start: str) -> Iterator[tuple[object, Node]]:
    """The call's options that name a collection, each with the name of its database."""
    resolve = outline.bindings.resolve
    source = outline.database(call, start)
    if call.is_command:
        yield source, resolve(call.fields["mapReduce"])
    if "out" not in call.fields:
        return
    out = resolve(call.fields["out"])
    if out.type != "object":
        yield source, out
        return
    fields = {name: resolve(value) for name, value in members(out).items()}
    target = written_value(fields["db"]).value if "db" in fields else source
    yield from ((target, fields[mode]) for mode in _OUT_MODES if mode in fields)
