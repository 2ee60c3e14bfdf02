"""Pipelines: reshaping stages in a row, then one that groups, joins or writes."""

import re

from tests.differential import data
from tests.differential.kinds import projections, queries
from tests.differential.kinds.projections import computed, path

BY_ID = {"$sort": {"_id": 1}}


def field(chance):
    return f"${path(chance)}"


def step(chance):
    """A stage that keeps the order of documents defined."""
    pick = chance.choice
    unwind = {"path": field(chance), "preserveNullAndEmptyArrays": pick([True, False])}
    verdict = {"$cond": [{"$gt": [field(chance), 1]}, pick(["$$PRUNE", "$$KEEP"]), "$$DESCEND"]}
    return pick(
        [
            {"$match": queries.query(chance, 1)},
            {"$project": projections.projection(chance)},
            {"$set": {path(chance): computed(chance) for _ in range(2)}},
            {"$addFields": {pick(data.NAMES): {"b": computed(chance)}}},
            {"$unset": path(chance)},
            {"$replaceWith": {"b": field(chance), "_id": "$_id", "a": "$$ROOT"}},
            {"$unwind": field(chance)},
            {"$unwind": unwind | pick([{}, {"includeArrayIndex": pick(["i", "a.i"])}])},
            {"$skip": chance.randrange(3)},
            {"$limit": chance.randint(3, 9)},
            {"$redact": verdict},
        ]
    )


def accumulator(chance):
    pick, value, n = chance.choice, field(chance), chance.randint(1, 3)
    # Which of two equal numbers is kept is not defined, so extremes are taken of _id and of types.
    distinct = pick(["$_id", {"$type": value}, "$missing"])
    # The server's two engines rank a dotted path through an empty array differently.
    ranking = {"sortBy": {pick(data.NAMES): pick([1, -1]), "_id": 1}, "output": value}
    is_object = {"$eq": [{"$type": value}, "object"]}
    return pick(
        [
            *({name: value} for name in ("$sum", "$avg", "$first", "$last", "$push")),
            {pick(["$stdDevPop", "$stdDevSamp"]): "$_id"},
            {pick(["$min", "$max"]): distinct},
            {pick(["$minN", "$maxN"]): {"input": distinct, "n": n}},
            {pick(["$firstN", "$lastN"]): {"input": value, "n": n}},
            {pick(["$top", "$bottom"]): ranking},
            {pick(["$topN", "$bottomN"]): ranking | {"n": n}},
            {"$mergeObjects": {"$cond": [is_object, value, None]}},
            {"$count": {}},
        ]
    )


def grouping(chance):
    pick = chance.choice
    key = pick([None, field(chance), {"x": field(chance)}, {"x": "$a", "y": field(chance)}])
    output = {"p": accumulator(chance), "q": accumulator(chance)}
    bucket = {"groupBy": field(chance), "boundaries": [0, 2, 6], "default": "other"}
    return pick(
        [
            *[[{"$group": {"_id": key, **output}}]] * 4,
            [
                {"$group": {"_id": None, "p": {"$addToSet": field(chance)}}},
                {"$set": {"p": {"$size": "$p"}}},
            ],
            [{"$bucket": bucket | pick([{}, {"output": output}])}],
            [{"$bucketAuto": {"groupBy": {"$type": field(chance)}, "buckets": pick([1, 2, 3, 5])}}],
            [{"$sortByCount": field(chance)}],
        ]
    )


def joining(chance):
    pick = chance.choice
    fields = {"localField": data.path(chance), "foreignField": path(chance)}
    equality = {"$match": {"$expr": {pick(["$eq", "$eq", "$lt"]): [field(chance), "$$v"]}}}
    correlated = {"let": {"v": field(chance)}, "pipeline": [equality, BY_ID]}
    graph = {
        "from": "d",
        "startWith": field(chance),
        "connectFromField": path(chance),
        "connectToField": pick(["_id", "a"]),
        "as": "j",
        "depthField": "depth",
    }
    return pick(
        [
            [{"$lookup": {"from": "d", "as": path(chance), **fields}}],
            [{"$lookup": {"from": "d", "as": "j", **fields, "pipeline": [BY_ID, step(chance)]}}],
            [{"$lookup": {"from": "d", "as": "j", **correlated}}],
            [{"$graphLookup": graph | pick([{}, {"maxDepth": 1}])}, {"$unwind": "$j"}],
            [{"$unionWith": {"coll": "d", "pipeline": [BY_ID, step(chance)]}}],
        ]
    )


def writing(chance):
    pick = chance.choice
    matched = pick(["merge", "replace", "keepExisting", [{"$set": {"a": "$$new.b"}}]])
    merge = {"into": "d", "whenMatched": matched, "whenNotMatched": pick(["insert", "discard"])}
    return [{"$set": {"_id": {"$add": ["$_id", 3]}}}, {"$merge": merge}]


def case(chance):
    def aggregate(stages, **how):
        return {"command": {"aggregate": "c", "pipeline": stages, "cursor": {"batchSize": 3}}} | how

    start = lambda: [{"$sort": queries.sort(chance)}]  # noqa: E731
    some = lambda: [step(chance) for _ in range(chance.randint(1, 3))]  # noqa: E731
    facets = {"$facet": {"x": some(), "y": [step(chance), {"$count": "n"}]}}
    # One of the server's engines keeps a place for a missing field, which a later stage may fill.
    loosely = {"any_field_order": True}
    steps = [
        aggregate([*start(), *grouping(chance)], unordered=True),
        aggregate([BY_ID, *joining(chance)], unordered=True),
        aggregate([BY_ID, {"$set": {"b": computed(chance)}}, *start(), {"$limit": 5}]),
        aggregate([*start(), step(chance)]),
        aggregate([*start(), *some()], **loosely),
        aggregate([BY_ID, facets], **loosely),
        aggregate(writing(chance)),
        {"command": {"find": "d", "sort": {"_id": 1}}},
    ]
    # After a $sort, the server may give a group of MaxKey or MinKey an _id such as {"": MaxKey}.
    # Its $graphLookup takes a stored regular expression for a pattern.
    avoided = "Key|Regex" if "$graphLookup" in repr(steps) else "Key"
    c, d = (
        [each for each in data.documents(chance, count) if not re.search(avoided, repr(each))]
        for count in (8, 6)
    )
    return {"c": c, "d": d}, steps
