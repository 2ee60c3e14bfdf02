"""The `group` command, which MongoDB had up to 4.0."""

from __future__ import annotations

import json

from mapfold.core.command_options import Options
from mapfold.core.commands.request import Request, command
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.runtime.interpreter import Interpreter, typed
from mapfold.core.javascript.source import check_function
from mapfold.core.namespace import Namespace
from mapfold.core.query.expressions.operands import as_document, or_null
from mapfold.core.query.language import parse_filter
from mapfold.core.query.scan import Scan
from mapfold.core.query.selection import Selection
from mapfold.core.store import catalog
from mapfold.core.store.batches import Batch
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
    sources, initial = _sources(options), typed(encode(options.document("initial")))
    if "$keyf" in sources and options.document("key", {}):
        raise Error(ErrorCode.BadValue, "group takes either key or $keyf, not both")
    names = None if "$keyf" in sources else list(options.document("key", {}))
    conditions = {"$and": [options.document(name, {}) for name in _CONDITIONS]}
    selection = Selection(parse_filter(conditions, request.context))
    with request.file.reading(), Worker(request.watch, Interpreter, "group") as worker:
        worker.call("define", request.context.stored_variables())
        worker.call("run", "compileStages", json.dumps(sources), False)
        collection = catalog.find(request.file, namespace)
        batches = Scan(collection, selection, request.context).batches(None) if collection else ()
        count = sum(_reduce(worker, batch, names, initial) for batch in batches)
        results = decode(worker.call("run", "results"))
    return {"retval": results, "count": float(count), "keys": len(results)}


def _sources(options: Options) -> dict[str, str]:
    sources = {}
    for name in _FUNCTIONS:
        if name == "$reduce" or options.value(name, None) is not None:
            sources[name] = options.code(name)
            check_function(name, sources[name])
    return sources


def _reduce(worker: Worker, batch: Batch, names: list[str] | None, initial: str) -> int:
    """Return how many documents there were. Without `names`, `$keyf` gives the keys."""
    worker.call("run", "loadDocuments", typed(batch.text()))
    worker.call("run", "reduce", typed(encode(_keys(worker, batch, names))), initial)
    return len(batch.chosen)


def _keys(worker: Worker, batch: Batch, names: list[str] | None) -> list[Document]:
    if names is None:
        keys = decode(worker.call("run", "keys"))
        return [as_document(key, ErrorCode.BadValue, "the result of $keyf") for key in keys]
    paths = {name: split(name) for name in names}
    return [
        {name: or_null(at(each, path)) for name, path in paths.items()}
        for each in batch.documents()
    ]
