"""The fields by which two collections are likeliest to be joined."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Container
from contextlib import closing

from mapfold.core.database import Database
from mapfold.core.summaries.columns import field_name
from mapfold.core.summaries.fields import Fields
from mapfold.core.values.order import sort_key
from mapfold.core.values.paths import at
from mapfold.core.watch import Watch
from mapfold.core.wording import unused_name

_MOST_FIELDS = 30
_MOST_VALUES = 20
_MOST_DOCUMENTS = 20_000
_KEY_KINDS = ("string", "objectId", "number")


def likely_fields(
    database: Database, collection: str, near: Fields, far: Fields, watch: Watch
) -> tuple[str, str] | None:
    """A local and a foreign path, judging by the values that they share and by their names."""
    wanted = {
        path: {sort_key(value) for value in near.values(path)[:_MOST_VALUES]}
        for path in _candidates(near)
    }
    foreign = [p for p in _candidates(far) if not (far.is_array(p) or far.known[p].is_in_array)]
    held: dict[str, set[bytes]] = defaultdict(set)
    tops = {path.partition(".")[0]: 1 for path in foreign}
    find = {"find": collection, "projection": tops, "limit": _MOST_DOCUMENTS}
    count = 0
    with closing(database.fetch(find, watch)) as documents:
        for document in documents:
            watch.check()
            count += 1
            for path in foreign:
                held[path].add(sort_key(at(document, tuple(path.split(".")))))

    def score(pair: tuple[str, str]) -> float:
        local, other = pair
        shared = len(wanted[local] & held[other]) / (len(wanted[local]) or 1)
        uniqueness = len(held[other]) / (count or 1)
        # Small numbers meet by chance, and so do two collections' own ids.
        is_chance = near.kinds(local)[0] == "number" or local == other == "_id"
        stem = _stem(local)
        is_named = bool(stem) and (stem == _stem(other) or collection.lower().startswith(stem))
        return (shared * (0.3 if is_chance else 1) + 0.5 * is_named) * (0.2 + uniqueness)

    best = max(((local, other) for local in wanted for other in foreign), key=score, default=None)
    return best if best and score(best) else None


def name_for(collection: str, taken: Container[str]) -> str:
    """The field under which a collection is joined."""
    return unused_name(field_name(collection.replace(".", " ")), taken)


def _candidates(fields: Fields) -> list[str]:
    paths = [path for path in fields.known if {*fields.kinds(path)[:1]} & {*_KEY_KINDS}]
    return sorted(paths, key=lambda path: path.count("."))[:_MOST_FIELDS]


def _stem(path: str) -> str:
    return re.sub(r"[_ ]?ids?$", "", path.rpartition(".")[2].lower())
