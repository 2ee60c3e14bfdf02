"""Stages that describe a collection: `$collStats` and `$indexStats`."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Any

from mapfold.core.command_options import Options
from mapfold.core.errors import Error, ErrorCode, unsupported
from mapfold.core.namespace import Namespace
from mapfold.core.query.expressions.operands import wrong
from mapfold.core.query.indexes.index import Index
from mapfold.core.query.pipeline import arguments
from mapfold.core.query.pipeline.stage import Rows, Stage, StageScope, stage
from mapfold.core.query.sizes import scale_of, sizes_of
from mapfold.core.store import catalog
from mapfold.core.values.stored import canonical
from mapfold.core.values.types import Document, date_at, integer, milliseconds


@stage("$collStats")
def _collection_statistics(spec: Any, setting: StageScope) -> Stage:
    optional = "count latencyStats storageStats queryExecStats"
    arguments.options(spec, 5447000, "$collStats", "", optional)
    if refused := spec.keys() - {"count", "storageStats"}:
        raise unsupported(f"{min(refused)} in $collStats")
    if spec.get("count", {}) != {}:
        raise wrong(31170, "the count of $collStats", "{}", spec["count"])
    storage = Options("$collStats", spec, spec).document("storageStats", {})
    scale = scale_of(Options("storageStats", storage, ["scale"]))
    namespace, file = _subject("$collStats", setting), setting.context.file

    def run(rows: Rows) -> Rows:
        row: Document = {"ns": str(namespace)}
        row["localTime"] = date_at(milliseconds(datetime.now(UTC)))
        if "storageStats" in spec:
            row["storageStats"] = sizes_of(catalog.require(file, namespace), scale)
            del row["storageStats"]["ns"]
        if "count" in spec:
            row["count"] = integer(catalog.require(file, namespace).count)
        yield row

    return Stage(run, is_source=True)


@stage("$indexStats")
def _index_statistics(spec: Any, setting: StageScope) -> Stage:
    """A workspace does not count an index's uses, so the rows have no `accesses`."""
    if spec != {}:
        raise wrong(28803, "$indexStats", "{}", spec)
    namespace = _subject("$indexStats", setting)

    def run(rows: Rows) -> Rows:
        collection = catalog.find(setting.context.file, namespace)
        for index in Index.all_of(collection) if collection else ():
            yield canonical({"name": index.name, "key": index.spec["key"], "spec": index.spec})

    return Stage(run, is_source=True)


def _subject(name: str, setting: StageScope) -> Namespace:
    if not setting.namespace:
        raise Error(ErrorCode.InvalidNamespace, f"{name} needs a collection")
    return setting.namespace
