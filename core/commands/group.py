"""The `group` command, which MongoDB had up to 4.0."""

from __future__ import annotations

import json
from collections.abc import Iterable

from mapfold.core.command_options import Options
from mapfold.core.commands.request import Request, command
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.runtime.interpreter import Interpreter, typed
from mapfold.core.javascript.source import check_function
from mapfold.core.namespace import Namespace
from mapfold.core.query.expressions.operands import or_null
from mapfold.core.query.language import parse_filter
from mapfold.core.query.pipeline.arguments import document
from mapfold.core.query.scan import Scan, Selection
from mapfold.core.store import catalog
from mapfold.core.store.batches import Batch
from mapfold.core.values.order import sort_key
from mapfold.core.values.paths import at, split
from mapfold.core.values.stored import decode, encode
from mapfold.core.values.types import Document
from mapfold.core.workers.pool import Worker

_FUNCTIONS = ("$keyf", "$reduce", "finalize")
_CONDITIONS = ("cond", "condition", "q")  # Three names for one option.


@command("group")
def group(request: Request) -> Document:
    allowed = ("ns", "key", "initial", *_FUNCTIONS, *_CONDITIONS)
    options = Options("group", request.document("group"), allowed)
    namespace = Namespace.checked(request.database, options.text("ns"))
    sources, initial = _sources(options), options.document("initial")
    if sources["$keyf"] and options.document("key", {}):
        raise Error(ErrorCode.BadValue, "group takes either key or $keyf, not both")
    names = None if sources["$keyf"] else list(options.document("key", {}))
    conditions = {"$and": [options.document(name, {}) for name in _CONDITIONS]}
    selection = Selection(parse_filter(conditions, request.context))
    with request.file.reading(), Worker(request.watch, Interpreter, "group") as worker:
        worker.call("define", request.context.stored_variables())
        worker.call("run", "compileGroup", json.dumps(sources), typed(encode(initial)))
        collection = catalog.find(request.file, namespace)
        batches = Scan(collection, selection, request.context).batches(None) if collection else ()
        count = _reduce(worker, batches, names)
        results = decode(worker.call("run", "results"))
    return {"retval": results, "count": float(count), "keys": len(results)}


def _sources(options: Options) -> dict[str, str | None]:
    sources: dict[str, str | None] = dict.fromkeys(_FUNCTIONS)
    for name in _FUNCTIONS:
        if name == "$reduce" or options.value(name, None) is not None:
            sources[name] = source = options.code(name)
            check_function(name, source)
    return sources


def _reduce(worker: Worker, batches: Iterable[Batch], names: list[str] | None) -> int:
    """Return how many documents there were. Without `names`, `$keyf` gives the keys."""
    groups: dict[bytes, int] = {}
    count = 0
    for batch in batches:
        assert batch.bodies is not None
        bodies = ",".join(batch.bodies[position] for position in batch.chosen)
        worker.call("run", "loadDocuments", typed(f"[{bodies}]"))
        places, new_keys = [], []
        for key in _keys(worker, batch, names):
            if (identity := sort_key(key)) not in groups:
                groups[identity] = len(groups)
                new_keys.append(key)
            places.append(groups[identity])
        worker.call("run", "reduce", json.dumps(places), typed(encode(new_keys)))
        count += len(places)
    return count


def _keys(worker: Worker, batch: Batch, names: list[str] | None) -> list[Document]:
    if names is None:
        keys = decode(worker.call("run", "keys"))
        return [document(key, ErrorCode.BadValue, "the result of $keyf") for key in keys]
    paths = {name: split(name) for name in names}
    return [
        {name: or_null(at(each, path)) for name, path in paths.items()}
        for each in batch.documents()
    ]
