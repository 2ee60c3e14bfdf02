"""Fields that map reads, or that `sort` or `query` names, and that no document has."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import get_close_matches

from mapfold.core.database import Database
from mapfold.core.errors import ErrorCode, ignoring
from mapfold.core.insight.hints.hint import Hint
from mapfold.core.insight.inputs import home_of, query_of
from mapfold.core.javascript.effects.paths import Reads, dotted, values_at
from mapfold.core.javascript.scopes import Path
from mapfold.core.javascript.syntax import line_of
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.paths import is_plain_name
from mapfold.core.values.types import MISSING, Document
from mapfold.core.watch import Watch

_MOST_NAMES = 2000
_FEW_DOCUMENTS = 20
_UNKNOWN = {
    "sort": "No input document has the field `{}`, so sorting by it does nothing.",
    "query": "The query matches nothing, and no document has the field `{}`.",
}


def missing_fields(
    database: Database, job: Job, reads: Reads, sample: list[Document], is_whole: bool, watch: Watch
) -> Iterator[Hint]:
    """A hint for each such field. `is_whole` is whether the sample is all of the collection."""
    seen: set[Path] = set()
    for read in reads.all:
        if read.path in seen:
            continue
        seen.add(read.path)
        *parent, name = read.path
        found = [value for each in sample for value in values_at(each, tuple(parent))]
        owners = [value for value in found if type(value) is dict]
        is_member = name == "length" and len(owners) < len(found)
        if not owners or is_member or any(name in owner for owner in owners):
            continue
        exists = False if is_whole else _exists(database, job, read.path, watch)
        if exists:
            continue
        which = "No document" if exists is False else f"None of {len(sample):,} sampled documents"
        message = f"{which} has the field `{dotted(read.path)}`."
        message += _suggestion(read.path, owners)
        yield Hint("missing-field", message, "map", line_of(read.node))


def unknown_option_fields(
    database: Database, job: Job, sample: list[Document], watch: Watch
) -> Iterator[Hint]:
    """Those of `sort`, and those of a `query` that matches nothing."""
    home = home_of(database, job)
    option, among = ("sort", query_of(database, job)) if sample else ("query", {})
    names = job.document("sort" if sample else "query")
    if names and not sample:
        sample = list(home.fetch({"find": job.collection, "limit": _FEW_DOCUMENTS}, watch))
    for name in names if sample else ():
        path = tuple(name.split("."))
        found = (value for each in sample for value in values_at(each, path))
        if not all(map(is_plain_name, path)) or any(value is not MISSING for value in found):
            continue
        having = {"$and": [among, {name: {"$exists": True}}]}
        if home.command({"count": job.collection, "query": having, "limit": 1}, watch)["n"]:
            continue
        beside = [v for each in sample for v in values_at(each, path[:-1]) if type(v) is dict]
        message = _UNKNOWN[option].format(name)
        if suggestion := _suggestion(path, beside):
            message += suggestion
        elif option == "sort":
            message += " It orders the documents before map; the rows always come sorted by key."
        yield Hint("missing-field", message, option)


def _exists(database: Database, job: Job, path: Path, watch: Watch) -> bool | None:
    """Whether any document has the field; None if no query can tell within the watch's time."""
    if not all(is_plain_name(name) for name in path if name is not None):
        return None
    count = {"count": job.collection, "query": {dotted(path): {"$exists": True}}, "limit": 1}
    with ignoring(ErrorCode.MaxTimeMSExpired):
        return bool(home_of(database, job).command(count, watch)["n"])
    return None


def _suggestion(path: Path, owners: list[Document]) -> str:
    near = nearest(str(path[-1]), owners)
    return f" Did you mean `{dotted((*path[:-1], near))}`?" if near else ""


def nearest(name: str, owners: list[Document]) -> str | None:
    """A name beside it that is spelled alike, or else the same name one level down."""
    beside = list(dict.fromkeys(each for owner in owners for each in owner))[:_MOST_NAMES]
    by_spelling = {each.casefold(): each for each in beside}
    below = (
        f"{outer}.{name}"
        for owner in owners
        for outer, value in owner.items()
        if type(value) is dict and name in value
    )
    near = get_close_matches(name.casefold(), by_spelling, n=1)
    return next(below, None) or (by_spelling[near[0]] if near else None)
