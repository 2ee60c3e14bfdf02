"""`$setWindowFields`, `$median` and `$percentile`."""

from datetime import datetime, timedelta

from bson import Decimal128, Int64

NUMBERS = [0, 1, 2, 3, -1, 7, 2.5, -1.5, 0.25, Int64(4), 2**31 - 1]
GAPS = [None, "missing"]
# The server's percentiles go wrong on NaN, and its greatest value is never below 2e-308.
POSITIVE = {"$add": ["$g", 2]}


def documents(chance):
    """`n` is a number, `g` may be absent, `x` is anything, and `t`, `k` and `d` are for sorting."""
    odd = chance.choice([[], [], [Decimal128("1.5")], [float("inf")], [float("nan")]])
    times = chance.sample(range(30), 10)
    rows = [
        {
            "_id": number,
            "p": chance.choice(["a", "a", "b", None, "missing"]),
            "n": chance.choice(NUMBERS),
            "g": chance.choice(NUMBERS + GAPS * 4),
            "x": chance.choice([*NUMBERS, *GAPS, *odd * 2, "text", [1, 2], {"a": 1}]),
            "t": time,
            "k": chance.choice([1, 2, 2.5, 4, 9]),
            "d": datetime(2020, 1, 29) + timedelta(hours=time * 30),
        }
        for number, time in enumerate(times)
    ]
    return [{name: value for name, value in row.items() if value != "missing"} for row in rows]


def percentile(chance, value):
    shares = chance.sample([0, 0.1, 0.25, 0.5, 0.7, 0.99, 1], 3)
    operand = {"input": value, "method": "approximate"}
    return chance.choice([{"$median": operand}, {"$percentile": operand | {"p": shares}}])


def window(chance, order):
    kind = "documents" if order[1] < 0 else chance.choice(["documents", "range"])
    reach = 3 if kind == "documents" else 8
    lower, upper = sorted(chance.randint(-reach, reach) for _ in range(2))
    bounds = [
        chance.choice([each, each, each or "current", "unbounded"]) for each in (lower, upper)
    ]
    unit = {"unit": chance.choice(["day", "week", "month"])}
    return {"window": {kind: bounds} | (unit if (kind, order[0]) == ("range", "d") else {})}


def operator(chance, order):
    pick, n = chance.choice, chance.randint(1, 3)
    ranking = {"sortBy": {"n": pick([1, -1]), "_id": 1}, "output": "$x"}
    # The server's sums drift as values leave a window, so these are small.
    rate = {"input": "$k"} | ({"unit": pick(["hour", "week"])} if order[0] == "d" else {})
    framed = [
        *({name: "$x"} for name in ("$sum", "$avg", "$min", "$max", "$first", "$last", "$push")),
        {pick(["$stdDevPop", "$stdDevSamp"]): pick(["$k", "$t"])},
        {pick(["$covariancePop", "$covarianceSamp"]): ["$t", {"$multiply": ["$t", 3]}]},
        {pick(["$minN", "$maxN", "$firstN", "$lastN"]): {"input": "$x", "n": n}},
        {pick(["$top", "$bottom"]): ranking},
        {pick(["$topN", "$bottomN"]): ranking | {"n": n}},
        {pick(["$derivative", "$integral"]): rate},
        {"$count": {}},
        percentile(chance, POSITIVE),
    ]
    unframed = [
        {"$shift": {"output": "$x", "by": chance.randint(-2, 2)} | pick([{}, {"default": "none"}])},
        {"$expMovingAvg": {"input": "$g"} | pick([{"N": n}, {"alpha": 0.3}])},
        {pick(["$locf", "$linearFill"]): "$g"},
        {"$documentNumber": {}},
    ]
    return pick([*(each | window(chance, order) for each in framed), *unframed, pick(framed)])


def case(chance):
    def aggregate(*stages, **how):
        return {"command": {"aggregate": "c", "pipeline": list(stages), "cursor": {}}} | how

    def windowed(order, output):
        partition = chance.choice([{}, {"partitionBy": "$p"}, {"partitionBy": {"$type": "$g"}}])
        return {"$setWindowFields": {"sortBy": dict([order]), "output": output} | partition}

    order = chance.choice([("t", 1), ("t", -1), ("d", 1)])
    # With ties in the order, only what does not depend on their order among themselves.
    tied = {
        "r": {chance.choice(["$rank", "$denseRank"]): {}},
        "s": {"$sum": "$n", "window": {"range": [-1.5, chance.choice([0, 2])]}},
    }
    distinct = {"r": {"$addToSet": {"$ifNull": ["$x", None]}} | window(chance, order)}
    elements = chance.choice(["$x", ["$x", "$n", "$g", "$k"]])
    steps = [
        aggregate({"$group": {"_id": "$p", "r": percentile(chance, POSITIVE)}}, unordered=True),
        aggregate({"$project": {"r": percentile(chance, elements)}}),
        aggregate(windowed(("k", 1), tied), unordered=True),
        aggregate(windowed(order, distinct), {"$project": {"r": {"$size": "$r"}}}),
        *(
            aggregate(windowed(order, {name: operator(chance, order)}), {"$project": {name[0]: 1}})
            for name in ("r", "r", "n", "x.r")
        ),
    ]
    return {"c": documents(chance)}, steps
