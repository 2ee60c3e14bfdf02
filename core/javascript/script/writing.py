"""Writing a job as a script for the mongo shell."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Mapping

from mapfold.core.errors import Error
from mapfold.core.javascript.input_text import skeleton
from mapfold.core.javascript.literal import parse_document
from mapfold.core.javascript.nodes import function_around
from mapfold.core.javascript.notation import shell_text
from mapfold.core.javascript.script.calls import STAGES
from mapfold.core.javascript.source import as_body, as_expression, function_node
from mapfold.core.javascript.syntax import (
    ancestors,
    code_of,
    descendants,
    parse,
    parts,
    text_of,
    unwrapped,
)
from mapfold.core.namespace import Namespace
from mapfold.core.values.extended import WRAPPERS
from mapfold.core.values.types import Document

# The shell's `db` has these members, and many more with a capital letter in them.
_DB_MEMBERS = "aggregate auth constructor eval group hello help logout stats tojson version watch"
# What the shell evaluates to the same value that `parse_literal` reads.
_SHELL_CONSTRUCTORS = "ObjectId ISODate NumberInt NumberDecimal BinData UUID Timestamp RegExp"
_NEW_MAP = "function () {\n  // Each document is `this`. Try emit(this.name, 1);\n  \n}"
_NEW_REDUCE = (
    "function (key, values) {\n  // Combines one key's values. Try return Array.sum(values);\n  \n}"
)


def write_script(
    collection: str,
    functions: Mapping[str, str],
    options: Mapping[str, str],
    database: str = "",
    rest: str = "",
) -> str:
    """A script with one step. `functions` has the text of each stage, and `options` their code.

    `rest` is code for further options, as it stands between braces.
    """
    definitions = [_definition(stage, functions[stage]) for stage in STAGES if stage in functions]
    entries = ["finalize: finalize"] * ("finalize" in functions)
    entries += [f"{name}: {code}" for name, code in options.items()] + [rest] * bool(rest)
    is_short = len(entries) < 2 and not rest
    listed = "".join(entries) if is_short else "\n  " + ",\n  ".join(entries) + "\n"
    receiver = collection_path(database_path(database), collection)
    return "\n\n".join([*definitions, f"{receiver}.mapReduce(map, reduce, {{{listed}}});\n"])


def new_script(
    collection: str = "", database: str = "", query: str = "", *, is_view: bool = False
) -> str:
    """The template of a new job, which lacks only the bodies of map and reduce."""
    options = {"query": document_code(query)} if query.strip() else {}
    if is_view:  # MongoDB's own mapReduce refuses one.
        options["runOn"] = '"client"'
    functions = {"map": _NEW_MAP, "reduce": _NEW_REDUCE}
    return write_script(collection, functions, options | {"out": "{inline: 1}"}, database)


def script_of_command(command: Document, default_database: str) -> str:
    """The script that sends this `mapReduce` command."""
    name, *rest = command
    functions = {stage: str(command[stage]) for stage in STAGES if command.get(stage)}
    others = (each for each in rest if each not in (*STAGES, "$db"))
    options = {each: shell_text(command[each], indent="  ") for each in others}
    database = command.get("$db", default_database)
    return write_script(
        command[name], functions, options, database * (database != default_database)
    )


def named_database(source: Namespace) -> str:
    """The database that a new script spells out. A server's URI may have another default."""
    return "" if source.is_default and not source.connection else source.database


def database_path(name: str) -> str:
    return f"db.getSiblingDB({shell_text(name)})" if name else "db"


def is_db_member(name: str) -> bool:
    """Whether the shell takes `db.NAME` for something other than a collection."""
    return name.startswith("_") or name in _DB_MEMBERS.split()


def collection_path(database: str, name: str) -> str:
    """The code for a collection, given the code for its database."""
    if re.fullmatch(r"[a-z][a-z0-9_]*", name) and not is_db_member(name):
        return f"{database}.{name}"
    return f"{database}.getCollection({shell_text(name)})"


def document_code(typed: str) -> str:
    """An object literal with the value of a document as typed in a query box, and its comments.

    A box may leave out the braces, and takes Extended JSON and integers that a double would round.
    Half-typed text stays as it is, within braces.
    """
    text = typed.strip()
    end = "\n" if "//" in text.rpartition("\n")[2] and skeleton(text).endswith(" ") else ""
    braced = text + end if skeleton(text).lstrip().startswith("{") else f"{{{text}{end}}}"
    try:
        value = parse_document(typed)
    except Error:
        return braced
    root = parse(f"({braced})")
    node = unwrapped(parts(root)[0])
    is_kept = node.type == "object" and _means_the_same_as_code(braced)
    comments = [
        f"{text_of(each)}\n"
        for each in descendants(root)
        if each.type == "comment"
        and not (node in ancestors(each) if is_kept else function_around(each))
    ]
    return "{" + "".join(comments) + (code_of(node) if is_kept else shell_text(value))[1:]


def _means_the_same_as_code(document: str) -> bool:
    for node in descendants(parse(f"({document})")):
        text = text_of(node)
        callee = node.child_by_field_name("function") or node.child_by_field_name("constructor")
        if (
            (node.type == "number" and re.search(r"\w{16}", text))
            or (node.type in ("property_identifier", "string_fragment") and text in WRAPPERS)
            or text in ("undefined", "__proto__")
            or (callee and text_of(callee) not in _SHELL_CONSTRUCTORS.split())
        ) and not function_around(node):
            return False
    return True


def _definition(stage: str, text: str) -> str:
    """`var map = function …;`, from any spelling of a function, with the comments around it."""
    if (body := as_body(text)) is not None:
        is_literal_text = "`" in body or "\\\n" in body
        body = body if is_literal_text else textwrap.indent(body, "  ")
        return f"var {stage} = function () {{\n{body}\n}};"
    node = function_node(text)
    code = code_of(node) if node else as_expression(text).strip()
    before, _, after = text.partition(code)
    comments = [
        [text_of(each) for each in descendants(parse(part)) if each.type == "comment"]
        for part in (before, after)
    ]
    end = ";" if node else "\n;"  # A half-typed one may end in a comment.
    return "\n".join([*comments[0], f"var {stage} = {code}{end}", *comments[1]])
