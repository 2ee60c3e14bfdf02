"""The text of a new pipeline, and of each new stage."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from string import Template
from typing import NamedTuple

from mapfold.core.javascript.notation import shell_text
from mapfold.core.javascript.script.writing import collection_path, database_path, document_code


class StageTemplate(NamedTuple):
    """In `operand`, `@text`, `@number` and `@array` are a field's name, and `@TEXT` its `$path`."""

    purpose: str
    operand: str


class _Operand(Template):
    delimiter = "@"


TEMPLATES = {
    "$match": StageTemplate("Keep the documents that fit", "{@text: {$exists: true}}"),
    "$group": StageTemplate("Sum up by a key", "{_id: @TEXT, count: {$sum: 1}}"),
    "$project": StageTemplate("Choose the fields", "{@text: 1}"),
    "$set": StageTemplate("Add or change fields", "{twice: {$multiply: [@NUMBER, 2]}}"),
    "$sort": StageTemplate("Put in order", "{@number: -1}"),
    "$limit": StageTemplate("Keep the first few", "10"),
    "$unwind": StageTemplate("A document for each element", "@ARRAY"),
    "$lookup": StageTemplate(
        "Join another collection",
        '{\n  from: "other",\n  localField: @quoted,\n  foreignField: "_id",\n  as: "joined"\n}',
    ),
    "$count": StageTemplate("Count the documents", '"count"'),
    "$sortByCount": StageTemplate("Count by a key, commonest first", "@TEXT"),
    "$bucket": StageTemplate(
        "Group into given ranges", '{groupBy: @NUMBER, boundaries: [0, 10, 100], default: "other"}'
    ),
    "$bucketAuto": StageTemplate("Group into even ranges", "{groupBy: @NUMBER, buckets: 5}"),
    "$setWindowFields": StageTemplate(
        "Ranks and running totals", "{sortBy: {@number: -1}, output: {rank: {$rank: {}}}}"
    ),
    "$facet": StageTemplate(
        "Several pipelines side by side", '{total: [{$count: "count"}], first: [{$limit: 3}]}'
    ),
    "$unset": StageTemplate("Remove fields", "@quoted"),
    "$replaceWith": StageTemplate("Make a new document of each", "{name: @TEXT}"),
    "$skip": StageTemplate("Leave out the first few", "10"),
    "$sample": StageTemplate("Pick some at random", "{size: 100}"),
    "$unionWith": StageTemplate("Append another collection", '"other"'),
    "$out": StageTemplate("Replace a collection with the rows", '"result"'),
    "$merge": StageTemplate("Merge the rows into a collection", '{into: "result"}'),
}
_TYPES = {"text": {"string"}, "number": {"int", "long", "double", "decimal"}, "array": {"array"}}


def new_pipeline(collection: str = "", database: str = "", query: str = "") -> str:
    match = document_code(query) if query.strip() else "{}"
    receiver = collection_path(database_path(database), collection)
    return f"{receiver}.aggregate([\n  {{$match: {match}}}\n]);\n"


def new_stage(name: str, fields: Mapping[str, Sequence[str]]) -> str:
    """It uses those of the input's `fields` that suit it, so that it gives rows at once."""
    others = [path for path in fields if path != "_id"] + list(fields)
    values = {}
    for slot, types in _TYPES.items():
        fallback = "_id" if slot == "text" else slot
        path = next((path for path in others if types.intersection(fields[path])), fallback)
        values[slot] = shell_text({path: 0}).removeprefix("{").removesuffix(": 0}")
        values[slot.upper()] = shell_text(f"${path}")
        values.setdefault("quoted", shell_text(path))
    return f"{{{name}: {_Operand(TEMPLATES[name].operand).substitute(values)}}}"
