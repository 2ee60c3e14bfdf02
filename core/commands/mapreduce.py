"""The `mapReduce` command, and `prepareMapReduce`, which reads ahead for it."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import replace
from functools import partial

from mapfold.core.batching import in_batches
from mapfold.core.commands.request import Request, command
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.mapreduce.output import write_rows
from mapfold.core.mapreduce.preparing import prepare
from mapfold.core.mapreduce.reply import answer
from mapfold.core.mapreduce.request import OPTIONS, JobRequest
from mapfold.core.mapreduce.sources import CollectionSource, InputSource, StreamSource
from mapfold.core.store import catalog
from mapfold.core.store.batches import Fields
from mapfold.core.values.stored import encode
from mapfold.core.values.types import Document


@command("mapReduce", "mapreduce", options=OPTIONS)
def map_reduce(request: Request) -> Document:
    job = JobRequest.parse(request.fields, request.database)
    with request.file.reading():
        stored, is_view = request.context.stored_variables(), _names_view(request)
    source = _of_view(request, job) if is_view else CollectionSource(job.input, request.context)
    write = partial(write_rows, request.context)
    cursor = partial(request.cursor, request.collection)
    return answer(job, source, stored, write, cursor, request.watch)


@command("prepareMapReduce", options=OPTIONS)
def prepare_map_reduce(request: Request) -> Document:
    job = JobRequest.parse(request.fields, request.database)
    with request.file.reading():
        if _names_view(request):
            return {"fields": []}
        variables = request.context.stored_variables() | job.functions.variables
    fields = prepare(replace(job.functions, variables=variables), job.input, request.context)
    return {"fields": sorted(fields)}


def _names_view(request: Request) -> bool:
    entry = catalog.entry(request.file, request.namespace)
    return bool(entry and entry.is_view)


def _of_view(request: Request, job: JobRequest) -> InputSource:
    """A server refuses a view too, and there the same option has mapfold's engine read it."""
    if not job.runs_on_client:
        message = f'{job.input.namespace} is a view; to map its rows, add runOn: "client"'
        raise Error(ErrorCode.CommandNotSupportedOnView, message)

    from mapfold.core.commands import view_reads  # Pipelines are slow to load.

    def read(fields: Fields) -> Generator[list[Document], None, None]:
        with request.file.reading():
            rows = view_reads.rows(request, "query")
            yield from in_batches(rows, size_of=lambda row: len(encode(row)))

    return StreamSource(0, read)
