"""Filters, sorts, count and distinct, with and without an index."""

from bson import Regex

from tests.differential import data

TYPES = ["number", "string", "array", "object", "null", "int", "long", "double", "date", 8, [2, 10]]


def condition(chance, depth=2):
    """A document of operators."""
    value, pick = lambda: data.value(chance, 1), chance.choice
    some = lambda: [value() for _ in range(chance.randrange(4))]  # noqa: E731
    choices = [
        *[lambda: {pick(["$gt", "$gte", "$lt", "$lte"]): value()}] * 4,
        lambda: {pick(["$gt", "$gte"]): pick(data.NUMBERS), "$lt": pick(data.NUMBERS)},
        lambda: {pick(["$eq", "$ne"]): value()},
        *[lambda: {pick(["$in", "$in", "$nin", "$all"]): some()}] * 2,
        lambda: {"$exists": pick([True, False])},
        lambda: {"$type": pick(TYPES)},
        lambda: {"$size": chance.randrange(3)},
        lambda: {"$mod": [pick([2, -2, 3.5]), pick([0, 1, -1])]},
        lambda: {"$regex": pick(["^a", "b$", r"^\w+$", r"\d", "^$"]), "$options": pick(["", "i"])},
        lambda: {
            f"$bits{pick(['All', 'Any'])}{pick(['Set', 'Clear'])}": pick([1, 6, [0, 2], b"\x01"])
        },
    ]
    if depth:
        choices += [
            lambda: {"$not": pick([condition(chance, depth - 1), Regex("^a")])},
            lambda: {"$elemMatch": condition(chance, depth - 1)},
            lambda: {"$elemMatch": query(chance, depth - 1)},
        ]
    return pick(choices)()


def query(chance, depth=2):
    roll = chance.random()
    if depth and roll < 0.2:
        branches = [query(chance, depth - 1) for _ in range(chance.randint(1, 3))]
        return {chance.choice(["$and", "$or", "$or", "$nor"]): branches}
    return {
        data.path(chance): condition(chance, depth)
        if chance.random() < 0.7
        else data.value(chance, 1)
        for _ in range(1 + (roll > 0.8))
    }


def sort(chance):
    return {
        data.path(chance, positions=False): chance.choice([1, -1]),
        "_id": chance.choice([1, -1]),
    }


def index(chance):
    options = [{}, {}, {}, {"sparse": True}, {"partialFilterExpression": {"a": {"$gt": 0}}}]
    key = {data.path(chance, positions=False): chance.choice([1, -1])}
    return {"key": key, "name": "generated", **chance.choice(options)}


def case(chance):
    steps = [
        {"command": {"find": "c", "filter": query(chance), "sort": {"_id": 1}}},
        {
            "command": {
                "find": "c",
                "filter": query(chance),
                "sort": sort(chance),
                "skip": 1,
                "limit": 5,
            }
        },
        {"command": {"count": "c", "query": query(chance)}},
        # Which of two equal numbers is kept is not defined, so only text is listed.
        {"command": {"distinct": "t", "key": data.path(chance)}, "unordered": True},
    ]
    if chance.random() < 0.2:
        steps.insert(0, {"command": {"createIndexes": "c", "indexes": [index(chance)]}})
    documents = data.documents(chance, 12)
    return {
        "c": documents,
        "t": [_without_numbers(each) | {"_id": each["_id"]} for each in documents],
    }, steps


def _without_numbers(value):
    if isinstance(value, dict):
        return {name: _without_numbers(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_without_numbers(item) for item in value]
    return str(value) if type(value) in map(type, data.NUMBERS) else value
