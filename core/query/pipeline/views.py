"""Views: named pipelines, which a read runs ahead of its own stages."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from mapfold.core.command_effects import joined
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.namespace import Namespace
from mapfold.core.query.context import Context
from mapfold.core.query.pipeline.stage import Rows, StageScope
from mapfold.core.store import catalog
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.values.types import Document

_MOST_LEVELS = 20  # As in MongoDB, which lets the last of 20 views be made, but not read.
_MOST_READS = 1000  # Views that each join the one before multiply at every level.

# By name: a collection's storage and stamp, or a view's definition.
InputState = dict[str, tuple[int, int] | str | None]


def resolved(namespace: Namespace, context: Context) -> tuple[Namespace, list[Document]]:
    """The collection under a name, and the stages of the views that lie between."""
    stages: list[Document] = []
    for _ in range(_MOST_LEVELS):
        if not (view := _definition(namespace, context)):
            return namespace, stages
        namespace, stages = namespace.beside(view["viewOn"]), view["pipeline"] + stages
    raise _too_deep()


def view_reader(
    owner: str, namespace: Namespace | None, stages: list[Document], setting: StageScope
) -> Callable[[], Rows] | None:
    """What gives the rows of a view that a stage reads through `stages`, if it is a view."""
    if not namespace:
        return None
    source, leading = resolved(namespace, setting.context)
    if source == namespace:
        return None
    pipeline = setting.inner(owner, leading + stages, source)
    return lambda: pipeline.rows(source)


def check_sources(namespace: Namespace, context: Context) -> None:
    """Raise `Error` if this view reads itself, or is part of too long or wide a chain."""
    sources = {
        each.name: _sources(each.options)
        for each in catalog.collections(context.file)
        if each.database == namespace.database and each.is_view and not each.hidden
    }
    name, levels = namespace.collection, -1
    below = above = {name}
    while below and levels <= _MOST_LEVELS:
        below, levels = {source for each in below for source in sources.get(each, ())}, levels + 1
        if name in below:
            raise Error(ErrorCode.GraphContainsCycle, f"the view {namespace} would read itself")
    while levels <= _MOST_LEVELS and (
        above := {view for view, read in sources.items() if not above.isdisjoint(read)}
    ):
        levels += 1
    if levels > _MOST_LEVELS:
        raise _too_deep()

    @cache
    def reads(source: str) -> int:
        return sum(map(reads, sources[source])) if source in sources else 1

    if reads(widest := max(sources, key=reads)) > _MOST_READS:
        message = f"the view {widest} would read collections over {_MOST_READS:,} times"
        raise Error(ErrorCode.Overflow, message)


def input_state(file: WorkspaceFile, namespace: Namespace) -> InputState:
    """The state of all that a read of this name depends on, through any views and their joins."""
    state: InputState = {}
    waiting = [namespace.collection]
    with file.reading():
        while waiting:
            name = waiting.pop()
            if name in state or not (entry := catalog.entry(file, namespace.beside(name))):
                continue
            state[name] = entry.stored_options if entry.is_view else (entry.id, entry.stamp)
            waiting += _sources(entry.options) if entry.is_view else []
    return state


def _sources(view: Document) -> list[str]:
    return [view["viewOn"], *joined(view["pipeline"])]


def _definition(namespace: Namespace, context: Context) -> Document | None:
    entry = catalog.entry(context.file, namespace)
    return entry.options if entry and entry.is_view else None


def _too_deep() -> Error:
    message = f"a chain of views on views can be at most {_MOST_LEVELS - 1} long"
    return Error(ErrorCode.ViewDepthLimitExceeded, message)
