"""Generated validators and documents: which are refused, and with what `errInfo`."""

import random

from tests.conformance import check

NAMES = ["a", "b", "c"]
SCALARS = [0, 1, 2.5, 6, -3, "", "a", "bc", None, True]


def value(chance, depth=2):
    kind = chance.randrange(5 if depth else 3)
    if kind == 3:
        return [value(chance, depth - 1) for _ in range(chance.randrange(4))]
    return document(chance, depth - 1) if kind == 4 else chance.choice(SCALARS)


def document(chance, depth=2):
    return {name: value(chance, depth) for name in chance.sample(NAMES, chance.randrange(4))}


def schema(chance, depth=2):
    def inner():
        return schema(chance, depth - 1)

    def names():
        return chance.sample(NAMES, chance.randint(1, 2))

    def several():
        return [inner() for _ in range(chance.randint(1, 3))]

    sizes = ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"]
    plain = {
        "bsonType": lambda: chance.sample(["int", "string", "object", "array", "number"], 2),
        "enum": lambda: [value(chance, 1)],
        "pattern": lambda: chance.choice(["^a", "c$"]),
        "multipleOf": lambda: chance.choice([2, 0.5]),
        "uniqueItems": lambda: chance.random() < 0.8,
        "required": names,
        "description": lambda: "D",
        **dict.fromkeys(["minimum", "maximum", *sizes], lambda: chance.randrange(3)),
    }
    nested = {
        "properties": lambda: {name: inner() for name in names()},
        "patternProperties": lambda: {"[ab]": inner()},
        "dependencies": lambda: {"a": chance.choice([names, inner])()},
        "items": lambda: chance.choice([inner, several])(),
        "not": inner,
        **dict.fromkeys(
            ["additionalProperties", "additionalItems"], lambda: chance.choice([False, inner()])
        ),
        **dict.fromkeys(["allOf", "anyOf", "oneOf"], several),
    }
    chosen = chance.sample(list(plain.items()), chance.randrange(3))
    chosen += chance.sample(list(nested.items()), chance.randrange(3)) if depth else []
    return {name: make() for name, make in chosen}


def query(chance, depth=2):
    if depth and chance.random() < 0.4:
        branches = [query(chance, depth - 1) for _ in range(chance.randint(1, 2))]
        return {chance.choice(["$and", "$or", "$nor"]): branches}
    operands = {
        **dict.fromkeys(["$eq", "$ne", "$gt", "$lte"], chance.choice(SCALARS)),
        **dict.fromkeys(["$in", "$nin", "$all"], chance.sample(SCALARS, 2)),
        "$exists": chance.random() < 0.5,
        "$type": "string",
        "$size": 1,
        "$mod": [2, 0],
        "$elemMatch": {"$gt": 0},
    }
    condition = dict(chance.sample(list(operands.items()), chance.randint(1, 2)))
    path = chance.choice(NAMES)
    return {path: {"$not": condition} if chance.random() < 0.2 else condition}


def refusals(command, validator, documents):
    command({"collMod": "c", "validator": validator})
    reply = check.answer(command, {"insert": "c", "documents": documents, "ordered": False})
    return {each["index"]: each["errInfo"] for each in reply.get("writeErrors", ())}


def test_the_same_documents_are_refused_for_the_same_reasons(mongod):
    with check.on_server(mongod) as server, check.on_mapfold() as workspace:
        for side in (server, workspace):
            side({"create": "c"})
        for seed in range(60):
            chance = random.Random(seed)
            properties = {name: schema(chance) for name in NAMES[:2]}
            validator = query(chance) if seed % 2 else {"$jsonSchema": {"properties": properties}}
            documents = [{"_id": f"{seed}.{n}", **document(chance)} for n in range(30)]
            want, got = (refusals(side, validator, documents) for side in (server, workspace))
            assert got == want, (seed, validator)
