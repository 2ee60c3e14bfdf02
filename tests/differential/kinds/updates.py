"""update, delete and findAndModify, each followed by a look at all the documents."""

from bson import Int64, Regex

from tests.differential import data
from tests.differential.kinds import queries

FIND = {"find": "c", "sort": {"_id": 1}}
ODD_PATHS = ["_id", "_id.a", "", "a.", "$", "$[]", "a.$.$", "a.$[y]", "$x", "a.$x", "a.01", "a.10"]
STAGES = [
    {"$set": {"b": "$a"}},
    {"$set": {"a.c": "$$given", "d": {"$type": "$b"}}},
    {"$unset": ["a.b", "c"]},
    {"$unset": "_id"},
    {"$project": {"a": 1}},
    {"$replaceWith": {"z": "$c", "_id": "$_id"}},
    {"$replaceWith": "$a"},
    {"$match": {}},
]


def push(chance):
    clauses = {
        "$position": chance.randint(-3, 3),
        "$slice": chance.choice([-2, 0, 1, 3, 2.0]),
        "$sort": chance.choice([1, -1, {"a": 1}, {"a.b": -1, "b": 1}, {"0": 1}]),
    }
    return each(chance) | dict(chance.sample(list(clauses.items()), chance.randrange(4)))


def each(chance):
    return {"$each": [data.value(chance, 1) for _ in range(chance.randrange(4))]}


def operands(chance):
    value, pick = lambda: data.value(chance, 1), chance.choice
    number = lambda: pick([*data.NUMBERS, Int64(2**63 - 1)])  # noqa: E731
    return {
        **dict.fromkeys(["$set", "$setOnInsert", "$unset", "$min", "$max"], value),
        **dict.fromkeys(["$inc", "$mul"], number),
        "$bit": lambda: {pick(["and", "or", "xor"]): pick([1, -6, Int64(3)]) for _ in range(2)},
        "$rename": lambda: data.path(chance),
        "$push": lambda: pick([value(), push(chance)]),
        "$addToSet": lambda: pick([value(), each(chance)]),
        "$pop": lambda: pick([1, -1, 1.0]),
        "$pull": lambda: pick(
            [value(), queries.condition(chance, 1), queries.query(chance, 1), Regex("^a")]
        ),
        "$pullAll": lambda: each(chance)["$each"],
    }


def operators(chance, path):
    update, table = {}, operands(chance)
    for name in chance.choices([*table, "$set", "$set"], k=chance.choice([1, 1, 2, 3])):
        operand = data.value(chance, 1) if chance.random() < 0.04 else table[name]()
        where = chance.choice(ODD_PATHS) if chance.random() < 0.04 else path()
        update.setdefault(name, {})[where] = operand
    return update


def in_arrays(chance):
    """A statement with positional paths. Which element `$` is, of several arrays, is undefined."""
    name, pick = chance.choice(data.NAMES), chance.choice
    marks = pick([["$"], ["$", "0"], ["$[]"], ["$[x]"], ["$[x]", "$[]"], ["$[]", "1"]])
    update = operators(chance, lambda: f"{name}.{pick(marks)}{pick(['', '', '.a', '.b', '.$[]'])}")
    test = lambda: pick([{"$gte": 1}, {"$type": "string"}, {"$in": [0, 1, "a", None]}])  # noqa: E731
    statement = {"q": {name: {"$type": "array"}}, "u": update}
    if "$" in marks:
        some = [test(), {"$elemMatch": test()}, {"$elemMatch": {"a": {"$exists": True}}}]
        statement["q"] = pick([{name: pick(some)}, {f"{name}.a": {"$gte": 1}}])
    if "$[x]" in marks:
        statement["arrayFilters"] = [{pick(["x", "x", "x.a"]): queries.condition(chance, 1)}]
    return statement


def upsert(chance):
    value = lambda: data.value(chance, 1)  # noqa: E731
    forms = [value, value, lambda: {"$eq": value()}, lambda: queries.condition(chance, 0)]
    query = {data.path(chance): chance.choice(forms)() for _ in range(chance.randrange(3))}
    # Where the server sees that nothing can match, its optimiser forgets what the query fixes.
    query = {path: each for path, each in query.items() if each not in ({"$in": []}, {"$all": []})}
    # The _id is given, since one that is made up would differ.
    return {"q": {**query, "_id": chance.choice([90, "new", {"a": 1}])}, "upsert": True}


def statement(chance):
    roll = chance.random()
    if roll < 0.25:
        return in_arrays(chance)
    if roll < 0.35:
        update = data.fields(chance) | chance.choice([{}, {}, {"_id": 1.0}, {"$x": 1}])
    elif roll < 0.45:
        update = chance.sample(STAGES, chance.randint(1, 2))
    else:
        update = operators(chance, lambda: data.path(chance))
    targets = [{"q": {"_id": chance.randrange(8)}}, {"q": queries.query(chance, 1)}, upsert(chance)]
    return {**chance.choices(targets, [3, 1, 1])[0], "u": update}


def write(chance):
    # Which match comes first is undefined, unless a hint or a sort says.
    roll, natural, given = chance.random(), {"hint": {"$natural": 1}}, {"let": {"given": [1]}}
    if roll < 0.1:
        deletes = [{"q": queries.query(chance, 1), "limit": chance.randrange(2), **natural}]
        return {"delete": "c", "deletes": deletes}
    if roll < 0.3:
        names = {"q": "query", "u": "update"}
        action = {names.get(name, name): each for name, each in statement(chance).items()}
        action["new"] = chance.random() < 0.5
        if roll < 0.14:
            action = {"query": action["query"], "remove": True}
        fields = chance.choice([{}, {}, {"a": 1}, {"_id": 0, "b.a": 0}])
        order = {"sort": queries.sort(chance), "fields": fields}
        return {"findAndModify": "c", **action, **order, **given, **natural}
    updates = [statement(chance) | natural for _ in range(chance.choice([1, 1, 3]))]
    if len(updates) == 1:  # The server keeps part of a failed multi-update, so nothing follows one.
        updates[0]["multi"] = chance.random() < 0.4
    return {"update": "c", "updates": updates, "ordered": chance.random() < 0.5, **given}


def has_open_order(command):
    """The server takes an upsert's fields from the query in the order of a hash table."""
    statements = command.get("updates", [command])
    return any(
        each.get("upsert") and len(each.get("q", each.get("query"))) > 2 for each in statements
    )


def case(chance):
    commands = [command for _ in range(3) for command in (write(chance), FIND)]
    if chance.random() < 0.2:
        index = queries.index(chance)
        if chance.random() < 0.5:
            index |= {"unique": True, "key": {chance.choice(["a", "a.b", "c.a"]): 1}}
            index |= {} if "partialFilterExpression" in index else {"sparse": True}
        covered = {path: {"$gt": 0} for path in index["key"]}
        covered |= index.get("partialFilterExpression", {})
        commands.insert(0, {"createIndexes": "c", "indexes": [index]})
        commands.append(FIND | {"filter": covered, "hint": index["name"]})
    is_loose = any(map(has_open_order, commands))
    steps = [{"command": command, "any_field_order": is_loose} for command in commands]
    return {"c": data.documents(chance)}, steps
