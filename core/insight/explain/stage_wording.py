"""What each stage of a plan does, in words."""

from __future__ import annotations

from mapfold.core.insight.explain.stages import SHARD, PlanStage
from mapfold.core.javascript.notation import brief

_TITLES = {
    "COLLSCAN": "Scan the collection",
    "IXSCAN": "Scan an index",
    "COUNT_SCAN": "Count in an index",
    "DISTINCT_SCAN": "Skip through an index",
    "EXPRESS_IXSCAN": "Look up in an index",
    "IDHACK": "Look up by _id",
    "EXPRESS_CLUSTERED_IXSCAN": "Look up by _id",
    "CLUSTERED_IXSCAN": "Scan a stored range",
    "FETCH": "Fetch documents",
    "SORT": "Sort in memory",
    "SORT_MERGE": "Merge in order",
    "OR": "Join the branches",
    "SUBPLAN": "Plan each branch",
    "AND_SORTED": "Intersect",
    "AND_HASH": "Intersect",
    "SKIP": "Skip",
    "LIMIT": "Limit",
    "GROUP": "Group",
    "MATCH": "Filter",
    "EQ_LOOKUP": "Join a collection",
    "TEXT_MATCH": "Match the words",
    "TEXT_OR": "Score the words",
    "GEO_NEAR_2D": "Search outwards",
    "GEO_NEAR_2DSPHERE": "Search outwards",
    "PROJECTION_SIMPLE": "Choose fields",
    "PROJECTION_DEFAULT": "Compute fields",
    "PROJECTION_COVERED": "Take fields from the index",
    "SHARDING_FILTER": "Keep the shard's own",
    "SHARD_MERGE": "Merge the shards",
    "SHARD_MERGE_SORT": "Merge the shards in order",
    "SINGLE_SHARD": "Ask one shard",
    SHARD: "Shard",
    "UNPACK_TS_BUCKET": "Unpack buckets",
    "$_internalUnpackBucket": "Unpack buckets",
    "$_internalBoundedSort": "Sort by time",
    "EOF": "Nothing to read",
}
_NAMES = ("shardName", "indexName", "foreignCollection")
_VALUES = ("sortPattern", "limitAmount", "skipAmount", "transformBy", "operand")


def title_of(stage: PlanStage) -> str:
    """A stage that has no words keeps MongoDB's name."""
    return _TITLES.get(stage.name, stage.name)


def details_of(stage: PlanStage) -> str:
    facts = stage.facts
    parts = [str(facts[name]) for name in _NAMES if name in facts]
    parts += [brief(facts[name], 400) for name in _VALUES if name in facts]
    if facts.get("filter"):
        parts.append(f"where {brief(facts['filter'], 400)}")
    if facts.get("usedDisk"):
        parts.append("using the disk")
    return ", ".join(parts)
