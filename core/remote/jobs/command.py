"""The `mapReduce` command on a server's data."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mapfold.core.commands.job_options import OPTIONS, runs_here
from mapfold.core.commands.options import ROUTINE_FIELDS, Options
from mapfold.core.remote.jobs.here import run_here
from mapfold.core.remote.jobs.order import Order
from mapfold.core.remote.jobs.there import run_there
from mapfold.core.values.stored import canonical
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

if TYPE_CHECKING:
    from mapfold.core.remote.database import RemoteDatabase


def map_reduce(server: RemoteDatabase, command: Document, watch: Watch) -> Document:
    fields: Document = canonical(command)
    name = next(iter(fields))
    is_here = runs_here(Options(name, fields, fields))
    allowed = ROUTINE_FIELDS.union([name], OPTIONS.split(), ["collation"])
    order = Order.parse(Options(name, fields, allowed), server.default_database)
    return (run_here if is_here else run_there)(server, order, watch)
