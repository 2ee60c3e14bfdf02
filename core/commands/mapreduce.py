"""The `mapReduce` command, and `prepareMapReduce`, which reads ahead for it."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from mapfold.core.commands.request import Request, command
from mapfold.core.mapreduce.output import write_rows
from mapfold.core.mapreduce.preparing import prepare
from mapfold.core.mapreduce.reply import answer
from mapfold.core.mapreduce.request import OPTIONS, JobRequest
from mapfold.core.mapreduce.sources import CollectionSource
from mapfold.core.values.types import Document


@command("mapReduce", "mapreduce", options=OPTIONS)
def map_reduce(request: Request) -> Document:
    job = JobRequest.parse(request.fields, request.database)
    source = CollectionSource(job.input, request.context)
    with request.file.reading():
        stored = request.context.stored_variables()
    write = partial(write_rows, request.context)
    cursor = partial(request.cursor, request.collection)
    return answer(job, source, stored, write, cursor, request.watch)


@command("prepareMapReduce", options=OPTIONS)
def prepare_map_reduce(request: Request) -> Document:
    job = JobRequest.parse(request.fields, request.database)
    with request.file.reading():
        variables = request.context.stored_variables() | job.functions.variables
    fields = prepare(replace(job.functions, variables=variables), job.input, request.context)
    return {"fields": sorted(fields)}
