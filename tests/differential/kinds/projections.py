"""Projections of `find`, with the array operators that only it has."""

from tests.differential import data
from tests.differential.kinds import queries


def path(chance):
    return data.path(chance, positions=False)


def computed(chance):
    field = f"${path(chance)}"
    return chance.choice([field, field, "text", {"$literal": 0}, [field], {"$type": field}])


def projection(chance):
    """One that `$project` takes too. Now and then it mixes modes, or its paths collide."""
    includes = chance.random() < 0.65
    spec = {}
    for _ in range(chance.randint(1, 3)):
        roll = chance.random()
        value = computed(chance) if includes and roll < 0.35 else includes != (roll > 0.96)
        spec[path(chance)] = {chance.choice(data.NAMES): value} if chance.random() < 0.15 else value
    if chance.random() < 0.3:
        spec["_id"] = chance.choice([0, 1])
    return spec


def case(chance):
    name = chance.choice(data.NAMES)
    others = [each for each in data.NAMES if each != name]
    beside = lambda: chance.choice(  # noqa: E731
        [{}, {}, {"_id": 0}, {"_id": 1}, {others[0]: 1}, {others[0]: 0}, {others[1]: {"$slice": 1}}]
    )
    window = chance.choice([0, 1, 2, -1, -5, 1.9, [1, 1], [-2, 1], [-9, 2], [5, 1]])
    array = chance.choice([name, name, f"{name}.b"])
    condition = {"$gte": chance.choice([0, 1, ""])}
    finds = [
        ({}, projection(chance)),
        ({}, {array: {"$slice": window}} | beside()),
        ({}, beside() | {name: {"$elemMatch": queries.condition(chance, 0)}}),
        ({}, {name: {"$elemMatch": {"b": {"$exists": True}}}} | beside()),
        ({array: condition}, {f"{array}.$": 1} | beside()),
        ({name: {"$elemMatch": condition}}, beside() | {f"{name}.$": 1}),
    ]
    chance.shuffle(finds)
    steps = [
        {"command": {"find": "c", "filter": query, "projection": spec, "sort": {"_id": 1}}}
        for query, spec in finds
    ]
    return {"c": data.documents(chance, 10)}, steps
