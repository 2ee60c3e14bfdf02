"""Generated collections of dirty data, and commands that read them."""

from datetime import datetime, timedelta

from bson import DatetimeMS, Decimal128, Int64, Regex

from tests.differential import data
from tests.differential.kinds import expressions, pipelines, projections, queries

EDGES = [
    *(2**31 - 1, -(2**31), Int64(2**53 - 1), Int64(-(2**53)), Int64(2**63 - 1), Int64(0), 0.0),
    *(1e16, -1e16, 0.1, 1e-300, 5e-324, 1e308, float("-inf"), Decimal128("0.1"), "a\0b", "K"),
    *(DatetimeMS(2**52), DatetimeMS(-(2**60)), "a\n", "\N{KELVIN SIGN}", "😀", "\uffff"),
]
# Numbers that share their nearest double with others.
WIDE = [Int64(sign * 2**power + n) for sign in (1, -1) for power in (53, 62) for n in range(-1, 4)]
WIDE += [Int64(2**63 - 1), Int64(2**63 - 2), Int64(-(2**63)), 2.0**53, 2.0**62, 2.0**63, 0.1, 0, 1]
WIDE += map(Decimal128, ["0.1", "0.10", "1.0", "-0", "1E-400", "1E+400", "NaN", "-Infinity"])
WIDE += map(Decimal128, [f"{2**53 + 1}", f"{2**53}.5", f"{2**62 + 1}.5", f"-{2**53}.5"])
WIDE += [float("nan"), float("inf")]
WORDS = ["a", "b", "ab", "", "Ab", "é", "k", "a.b", "abababab", "ababababa", "ab" * 8, "ab" * 9]
PATTERN_PIECES = ["a", "b", "ab", "k", "é", " ", ".", "^", "$", "b*", "a?", "b+", r"\.", r"\w", "|"]
PATTERN_PIECES += ["|", "[ab]", "[^a]", "a{0}", "b{1,2}", "?", r"\|"]


def number(chance):
    return chance.choice(
        [chance.randint(-9, 9), chance.uniform(-99, 99), Int64(chance.randrange(9))]
    )


def text(chance):
    return " ".join(chance.choices(WORDS, k=chance.randrange(4)))


def date(chance):
    unit = chance.choice([1, 999, 60_000, 3_600_000, 40 * 86_400_000])
    return datetime(1970, 1, 1) + timedelta(milliseconds=chance.randint(-30, 30) * unit)


def documents(chance, count):
    """Besides the fields of any shape, some have one type, apart from a share of odd values."""
    dirt = chance.choice([0, 0, 0.03, 0.3])

    def mostly(make):
        if chance.random() >= dirt:
            return make(chance)
        return chance.choice([None, chance.choice(EDGES), data.value(chance, 1)])

    def item(chance):
        return {"n": mostly(number), "s": mostly(text), "l": some(number)}

    def some(make):
        return [mostly(make) for _ in range(chance.randrange(4))]

    makers = {
        **{
            name: lambda _, v=values: chance.choice(v)
            for name, values in expressions.VALUES.items()
        },
        "n": number,
        "s": text,
        "date": date,
        "o": item,
        "wide": lambda _: chance.choice(WIDE),
        "k": lambda _: chance.randrange(4),
        "l": lambda _: some(text),
        "items": lambda _: some(item),
    }
    return [
        each | {name: mostly(make) for name, make in makers.items() if chance.random() >= dirt / 2}
        for each in data.documents(chance, count)
    ]


def path(chance):
    typed = [
        "_id",
        "n",
        "s",
        "date",
        "k",
        "l",
        "o.n",
        "o.l",
        "items.n",
        "items.s",
        "items.l",
        "j.n",
        "wide",
        "wide",
        chance.choice(["l.0", "l.2", "o.l.1", "items.0", "items.1.n", "items.0.l", "items.l.0"]),
    ]
    return chance.choice(typed) if chance.random() < 0.6 else data.path(chance)


def field(chance):
    return f"${path(chance)}"


def query(chance):
    pick = chance.choice
    value = lambda: pick([number, number, text, date, data.value, lambda _: pick(EDGES)])(chance)  # noqa: E731
    pattern = "".join(chance.choices(PATTERN_PIECES, k=chance.randint(1, 4)))
    pattern = pick(["{}", "{}", "({})", "^(?:{})$", "({})?a"]).format(pattern)
    return pick(
        [
            lambda: queries.query(chance),
            lambda: {path(chance): queries.condition(chance)},
            lambda: {path(chance): {pick(["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"]): value()}},
            lambda: {path(chance): {"$in": [value() for _ in range(pick([2, 12, 99]))]}},
            lambda: {pick(["s", "l", "items.s"]): Regex(pattern, pick(["", "", "i", "m"]))},
            lambda: {
                "items": {"$elemMatch": {pick("nsl"): queries.condition(chance), "n": {"$ne": 1}}}
            },
            lambda: {"wide": {pick(["$eq", "$gt", "$gte", "$lt", "$lte"]): pick(WIDE)}},
            lambda: {"wide": {"$in": chance.sample(WIDE, 3)}},
            lambda: {
                pick(["l.1", "o.l.0", "items.1.n", "items.0.l", "a.0", "a.0.b", "j.0.n"]): pick(
                    [{"$exists": True}, {"$gt": 0}, {"$gte": "a"}, queries.condition(chance)]
                )
            },
            lambda: {"$expr": expression(chance)},
            lambda: {pick(["$and", "$or", "$nor"]): [query(chance), query(chance)]},
        ]
    )()


def expression(chance, depth=2):
    pick = chance.choice
    if not depth or chance.random() < 0.3:
        return pick([field(chance)] * 4 + [number(chance), pick(EDGES), None, "$$REMOVE"])
    some = lambda: expression(chance, depth - 1)  # noqa: E731
    amount = lambda: pick(["$n", "$o.n", "$k", "$real", number(chance), pick(EDGES[:13])])  # noqa: E731
    listed = lambda: pick(["$l", "$o.l", "$items.n", "$items.l", "$array"])  # noqa: E731
    layout = "".join(chance.sample(["%Y", "%d", "%H", "%M", "%S", "%L", "%%H", "%V"], 2))
    zone = pick([{}, {}, {"timezone": "+05:45"}])
    span = dict(
        zip(chance.sample(["startDate", "endDate"], 2), ["$date", date(chance)], strict=True)
    )
    element = pick(["$$this", "$$this.n", "$$this.l", "$$this.b"])
    return pick(
        [
            lambda: expressions.expression(chance),
            lambda: expressions.operation(chance, pick([*expressions.SIGNATURES]), 1),
            lambda: expressions.compound(chance),
            lambda: {pick(["$add", "$subtract", "$multiply", "$divide"]): [amount(), amount()]},
            lambda: {pick(["$floor", "$ceil", "$abs"]): {"$multiply": [amount(), pick([1, 0.1])]}},
            lambda: {pick(["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"]): [some(), some()]},
            lambda: {pick(["$and", "$or", "$ifNull"]): [some(), some(), some()]},
            lambda: {"$cond": [some(), some(), some()]},
            lambda: {"$switch": {"branches": [{"case": some(), "then": some()}], "default": 1}},
            lambda: {pick(["$type", "$isNumber", "$isArray", "$not"]): [some()]},
            lambda: {pick(["$sum", "$avg", "$min", "$max", "$first", "$last"]): listed()},
            lambda: {"$arrayElemAt": [listed(), pick([0, 1, -1, -3, "$k"])]},
            lambda: {"$in": [some(), listed()]},
            lambda: {"$size": pick(["$l", "$items.n"])},
            lambda: {"$split": ["$s", pick([" ", "a", "ab", "é"])]},
            lambda: {
                pick(["$year", "$hour", "$minute", "$second", "$week"]): {"date": "$date"} | zone
            },
            lambda: {"$dateToString": {"date": "$date", "format": layout} | zone},
            lambda: {"$dateTrunc": {"date": "$date", "unit": pick(expressions.UNITS)} | zone},
            lambda: {"$dateDiff": span | {"unit": pick(expressions.UNITS)} | zone},
            lambda: {
                "$filter": {
                    "input": pick(["$items", "$items", "$a", listed()]),
                    "cond": pick([element, {pick(["$gt", "$ne"]): [element, some()]}]),
                }
            },
            lambda: pick([{"x": some(), "n": some()}, [some(), some()]]),
        ]
    )()


def sort(chance):
    return {path(chance): chance.choice([1, -1]) for _ in range(chance.randint(1, 3))}


def reshaping(chance):
    pick = chance.choice
    options = pick([{}, {}, {"preserveNullAndEmptyArrays": True}])
    options |= pick([{}, {}, {"includeArrayIndex": "k"}])
    join = {"from": "d", "localField": path(chance), "foreignField": path(chance), "as": "j"}
    unwound = pick(["$l", "$items", "$items", "$items.l", "$o.l", field(chance)])
    return pick(
        [
            lambda: [pipelines.step(chance)],
            lambda: [{"$match": query(chance)}],
            lambda: [{"$sort": sort(chance)}],
            lambda: [{"$set": {path(chance): expression(chance)}}],
            lambda: [{"$project": {path(chance): 1, "k": 1, "n": {"$ifNull": [field(chance), 1]}}}],
            lambda: [{"$unwind": {"path": unwound} | options}],
            lambda: [{"$lookup": join}, {"$set": {"j": {"$first": "$j"}}}][: pick([1, 2])],
            lambda: [{"$lookup": join}, {"$unwind": {"path": "$j"} | options}],
        ]
    )()


def grouping(chance):
    pick, names = chance.choice, "$sum $sum $avg $min $max $first $last $push $addToSet $stdDevPop"
    output = {name: {pick(names.split()): {"$ifNull": [expression(chance), "$z"]}} for name in "n"}
    output |= {
        "s": pick([{pick(names.split()): field(chance)}] * 4 + [pipelines.accumulator(chance)])
    }
    shown = pick(["$$ROOT", field(chance)])
    ranking = {"sortBy": sort(chance), "output": shown}
    output |= pick(
        [
            {},
            {},
            {"o": {pick(["$first", "$last"]): shown}},
            {"o": {pick(["$top", "$bottom"]): ranking}},
        ]
    )
    key = pick([None, field(chance), "$k", expression(chance), {"x": "$k", "y": field(chance)}])
    edges = pick(
        [[-5, 0.5, Int64(7)], ["", "ab", "b"], [datetime(1969, 1, 1), datetime(1970, 1, 1)]]
    )
    bucket = {"groupBy": field(chance), "boundaries": edges, "default": None, "output": output}
    return pick(
        [
            *[[{"$group": {"_id": key, **output}}]] * 5,
            [{"$bucket": bucket}],
            [{"$count": "n"}],
            pipelines.grouping(chance),
        ]
    )


def command(chance):
    pick = chance.choice
    window = pick([{}, {}, {"limit": chance.randint(1, 9)}, {"skip": 2, "limit": 3}, {"skip": 1}])
    roll, wanted = chance.random(), pick([{}, query(chance), query(chance)])
    if roll < 0.15:
        return {"count": "c", "query": query(chance), **window}
    if roll < 0.25:
        return {"distinct": "c", "key": path(chance), "query": wanted}
    if roll < 0.45:
        order = pick([{}, sort(chance), sort(chance)])
        shown = pick(
            [
                {"_id": 1},
                {path(chance): 1},
                projections.projection(chance),
                {"s": 1, "a": 1, "b": 1},
            ]
        )
        return {"find": "c", "filter": wanted, "sort": order, "projection": shown, **window}
    stages = [each for _ in range(chance.randrange(3)) for each in reshaping(chance)]
    if roll < 0.5:
        page = [{"$sort": sort(chance)}, {"$skip": 1}, {"$limit": 3}]
        stages = [
            {"$match": wanted},
            {"$facet": {"x": grouping(chance), "y": pick([page, stages])}},
        ]
    else:
        ends = [[{"$sort": sort(chance)}], [{"$match": query(chance)}]]
        stages += grouping(chance) if roll < 0.85 else pick(ends)
    stages += pick([[], [], reshaping(chance), [{"$sort": sort(chance)}], grouping(chance)])
    stages += [{f"${name}": count} for name, count in window.items()]
    return {"aggregate": "c", "pipeline": stages, "cursor": {}}
