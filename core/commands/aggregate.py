"""The `aggregate` command."""

from __future__ import annotations

from mapfold.core.batching import in_batches
from mapfold.core.command_options import Options
from mapfold.core.commands.request import COMMANDS, Request, command
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.namespace import Namespace
from mapfold.core.query.pipeline.parsing import parse_pipeline
from mapfold.core.query.pipeline.stage import Pipeline
from mapfold.core.query.pipeline.views import resolved
from mapfold.core.query.scan import Scan
from mapfold.core.store.spool import Spool
from mapfold.core.values.stored import encode, encode_document
from mapfold.core.values.types import MAX_DEPTH, Document, whole


@command(
    "aggregate", options="pipeline cursor let hint explain allowDiskUse bypassDocumentValidation"
)
def aggregate(request: Request) -> Document:
    if request.flag("explain"):
        explain = COMMANDS["explain"]
        fields = {"explain": request.fields, "verbosity": "queryPlanner"}
        return explain.handler(Request(fields, explain.options, request.context, request.cursors))
    with request.file.reading():
        namespace, pipeline = _parsed(request)
        if request.value("cursor", None) is None:
            raise Error(ErrorCode.FailedToParse, "aggregate needs the option cursor: {}")
        options = Options("cursor", request.document("cursor"), ["batchSize"])
        options.count("batchSize", 0)  # A fault here must show before anything is written.
        name = request.collection if namespace else "$cmd.aggregate"
        write = pipeline.stages[-1].write if pipeline.stages else None
        rows = pipeline.rows(namespace, request.value("hint", None))
        if not write:
            # Stages can wrap a value again and again, by at most a level for each of these signs.
            if sum(map(encode(request.array("pipeline")).count, "{[.")) > MAX_DEPTH:
                rows = map(_within_depth, rows)
            return request.cursor(name, rows, options)
        texts = Spool(in_batches(map(encode_document, rows)))
    write(texts)
    return request.cursor(name, iter(()), options)


def leading_scan(request: Request) -> Scan | None:
    """The scan that feeds the pipeline, if one does. Call it while reading the file."""
    namespace, pipeline = _parsed(request)
    return pipeline.split(namespace, request.value("hint", None))[0]


def _within_depth(row: Document) -> Document:
    encode(row)  # It refuses over 200 levels, as a server does of a row.
    return row


def _parsed(request: Request) -> tuple[Namespace | None, Pipeline]:
    namespace = None if whole(request.value("aggregate")) == 1 else request.namespace
    stages = request.array("pipeline")
    pipeline = parse_pipeline(stages, request.context, namespace)
    if namespace and not pipeline.has_source:
        source, leading = resolved(namespace, request.context)
        if source != namespace:
            return source, parse_pipeline(leading + stages, request.context, source)
    if not namespace and not pipeline.has_source:
        message = "{aggregate: 1} needs a pipeline that starts with $documents"
        raise Error(ErrorCode.InvalidNamespace, message)
    return namespace, pipeline
