"""Expressions in `$project` and `$expr`: well typed as a rule, and now and then not."""

from datetime import datetime

from bson import Decimal128, Int64, Regex

from tests.differential import data

ZONES = ["UTC", "America/New_York", "Europe/London", "Asia/Kolkata", "+05:45", "-03", "-0830"]
UNITS = ["year", "quarter", "month", "week", "day", "hour", "minute", "second", "millisecond"]
SPELLED_DATES = [
    *("2020-02-29", "2021-03-14T02:30:00", "2021-11-07 01:30", "2020-02-29T13:05:07.25Z"),
    *("2020-02-29T13:05:07+05:30", "2020/2/9", "12/31/1999", "31.12.1999", "31-12-1999 23:59"),
    *("March 5, 2021", "5 Mar 2021 7:05 pm", "Fri, 05 Mar 2021 19:05:00 GMT", "20210305"),
    *("2021-03", "March 2021", "2021-02-30", "2021-13-01", "2021-03-05 10:00 EST", "nonsense"),
    *("2021-3-5 1:2:3", "05-Mar-21", "2021-W09-5", "Fri Mar 05 19:05:00 UTC 2021"),
    *("2021-03-05 10", "Mon, 05 Mar 2021", "2021-03-05T24:00:00"),
]
FORMATTED_DATES = [
    *(("31/12/1999", "%d/%m/%Y"), ("1999-12-31", "%d/%m/%Y"), ("2020-W53-5", "%G-W%V-%u")),
    *(("5 March 2021 07:05:09.5", "%d %B %Y %H:%M:%S.%L"), ("2021 45", "%Y %j"), ("2021", "%Y")),
    *(("2021-03-05 +0130", "%Y-%m-%d %z"), ("2021-03-05 -90", "%Y-%m-%d %Z"), ("1", "%U")),
]
VALUES = {
    "number": [*data.NUMBERS, -(2**31), Int64(2**63 - 1), 1234.5678, 0.1, Decimal128("-7.125")],
    "real": [0, 1, 2, -1, 10, 0.5, -0.25, 2.5, 1000.0, Int64(3), float("nan"), float("inf")],
    "small": [0, 1, 1, 2, 2, 3, -1, -2, 2.0, Int64(1)],
    "count": [1, 2, 3, 5, 2.0, Int64(1)],
    "text": [*data.TEXTS, " a,b,,é ", "Éa aB", "-12", "1e3", "0" * 24],
    "date": [*data.DATES, datetime(2021, 3, 13, 7, 30), datetime(2021, 10, 31, 0, 45, 1)],
    "bool": [True, False],
    "array": [[], [1, 2, 3], [3, 1.5, None, "a"], ["b", "a", "b"], [[1], {"a": 2}, {"a": 1}, 0]],
    "object": [{}, {"a": 1}, {"b": [1, 2], "a": None}, {"a": {"b": "c"}, "c": 2.5}],
}
CONSTANTS = {
    "zone": ZONES,
    "unit": UNITS,
    # Replacing the empty text makes the server cut characters in two, and answer with bad UTF-8.
    "needle": ["a", "ab", "é", ",", None],
    "weekday": ["mon", "Sunday", "FRI"],
    "pattern": ["a", "^(a)(x)?", r"\w*", "", Regex("B|é", "i"), Regex(r"(\d)\.?"), "("],
    "layout": ["%Y-%m-%d %H:%M:%S.%L", "%j %w %U %G %V %u", "%b %B %z %Z %%", "%q"],
    # No "date": the server's message about a text such as "é" is not UTF-8.
    "type": ["int", "long", "double", "decimal", "string", "bool", "objectId", 16, "array"],
    # The server loses a second in adding to a date before 1970 that has milliseconds.
    "start": ["$date", "$date", "$date", "$null", datetime(2020, 1, 31)],
    "spelled": SPELLED_DATES,
    "year": [100, 1970, 2020, 2021, 9000],  # The comparison decodes only the years 1 to 9999.
    "name": ["a", "b", "a.b"],
    "order": [1, -1, {"a": 1}, {"a": -1, "b": 1}],
    "body": ["$$this", ["$$this", "$small"], {"$type": "$$this"}, "$$this.a", {"$not": "$$this"}],
    "step": [["$$value", "$$this"], {"$max": ["$$value", "$$this"]}],
}

# By the kind of result: operators, and the kinds of their operands. A "?" marks an optional one.
# The last digit of a decimal's power or logarithm depends on the library, so those take reals.
SIGNATURES = {
    "number": [
        ("$add $multiply $sum $avg $min $max", ["number", "number", "number?"]),
        ("$subtract $divide $mod", ["number", "number"]),
        ("$abs $ceil $floor $toDouble $toDecimal $toInt $toLong", ["number"]),
        ("$toDouble $toDecimal $toInt $toLong", ["any"]),
        ("$round $trunc", ["number", "small?"]),
        ("$sum $avg $stdDevPop $stdDevSamp $size", ["array"]),
        ("$sqrt $exp $ln $log10 $degreesToRadians $radiansToDegrees", ["real"]),
        ("$sin $cos $tan $asin $acos $atan $sinh $cosh $tanh $asinh $acosh $atanh", ["real"]),
        ("$pow $log $atan2", ["real", "real"]),
        ("$bitAnd $bitOr $bitXor", ["small", "count"]),
        ("$bitNot", ["small"]),
        ("$cmp", ["any", "any"]),
        ("$strcasecmp", ["text", "text"]),
        ("$strLenCP $strLenBytes $binarySize", ["text"]),
        ("$bsonSize", ["object"]),
        ("$indexOfCP $indexOfBytes", ["text", "text", "small?", "count?"]),
        ("$indexOfArray", ["array", "any", "small?", "count?"]),
        ("$year $month $dayOfMonth $hour $minute $second $millisecond", ["date"]),
        (
            "$dayOfYear $dayOfWeek $week $isoWeek $isoWeekYear $isoDayOfWeek $hour",
            {"date": "date", "timezone": "zone?"},
        ),
        ("$subtract", ["date", "date"]),
        (
            "$dateDiff",
            {"startDate": "date", "endDate": "date", "unit": "unit"}
            | {"timezone": "zone?", "startOfWeek": "weekday?"},
        ),
    ],
    "text": [
        ("$concat", ["text", "text", "text?"]),
        ("$toLower $toUpper $toString $type", ["any"]),
        ("$toString", ["number"]),
        ("$substr $substrBytes $substrCP", ["text", "small", "small"]),
        ("$trim $ltrim $rtrim", {"input": "text", "chars": "text?"}),
        ("$replaceOne $replaceAll", {"input": "text", "find": "needle", "replacement": "text"}),
        (
            "$dateToString",
            {"date": "date", "format": "layout?", "timezone": "zone?", "onNull": "text?"},
        ),
    ],
    "date": [
        ("$add $subtract", ["date", "real"]),
        (
            "$dateAdd $dateSubtract",
            {"startDate": "start", "unit": "unit", "amount": "small", "timezone": "zone?"},
        ),
        (
            "$dateTrunc",
            {"date": "date", "unit": "unit", "binSize": "count?"}
            | {"timezone": "zone?", "startOfWeek": "weekday?"},
        ),
        (
            "$dateFromParts",
            {"year": "year", "month": "small?", "day": "small?", "hour": "small?"}
            | {"millisecond": "small?", "timezone": "zone?"},
        ),
        ("$dateFromParts", {"isoWeekYear": "year", "isoWeek": "small?", "isoDayOfWeek": "small?"}),
        ("$dateFromString", {"dateString": "spelled", "timezone": "zone?", "onError": "date?"}),
        ("$toDate", ["spelled"]),
    ],
    "bool": [
        ("$eq $ne $gt $gte $lt $lte $and $or", ["any", "any"]),
        ("$not $isArray $isNumber $toBool", ["any"]),
        ("$in", ["any", "array"]),
        ("$setEquals $setIsSubset", ["array", "array"]),
        ("$allElementsTrue $anyElementTrue", ["array"]),
        ("$regexMatch", {"input": "text", "regex": "pattern"}),
    ],
    "array": [
        ("$concatArrays $setDifference $setUnion $setIntersection", ["array", "array"]),
        ("$reverseArray", ["array"]),
        ("$range", ["small", "count", "small?"]),
        ("$slice", ["array", "small", "count?"]),
        ("$split", ["text", "text"]),
        ("$objectToArray", ["object"]),
        ("$firstN $lastN $minN $maxN", {"input": "array", "n": "count"}),
        ("$sortArray", {"input": "array", "sortBy": "order"}),
        ("$map", {"input": "array", "in": "body"}),
        ("$filter", {"input": "array", "cond": "body", "limit": "count?"}),
        ("$regexFindAll", {"input": "text", "regex": "pattern"}),
    ],
    "object": [
        ("$mergeObjects", ["object", "object?"]),
        ("$setField", {"field": "name", "input": "object", "value": "any"}),
        ("$unsetField", {"field": "name", "input": "object"}),
        ("$dateToParts", {"date": "date", "timezone": "zone?", "iso8601": "bool?"}),
        ("$regexFind", {"input": "text", "regex": "pattern"}),
    ],
    "any": [
        ("$cond", ["bool", "any", "any"]),
        ("$ifNull $min $max", ["any", "any", "any?"]),
        ("$arrayElemAt", ["array", "small"]),
        ("$first $last $min $max", ["array"]),
        ("$getField", {"field": "name", "input": "object"}),
        ("$reduce", {"input": "array", "initialValue": "any", "in": "step"}),
        ("$convert", {"input": "any", "to": "type", "onError": "text?", "onNull": "text?"}),
    ],
}


def expression(chance, kind="any", depth=2):
    if kind in CONSTANTS:
        return chance.choice(CONSTANTS[kind])
    if chance.random() < 0.04:
        return chance.choice(["$null", "$absent", "$text", "$array", "$bool", "$real"])
    if kind == "any" and chance.random() < 0.8:
        kind = chance.choice([*VALUES])
    if depth and kind in SIGNATURES and chance.random() < 0.4:
        return operation(chance, kind, depth - 1)
    if kind == "any":
        return "$" + data.path(chance)
    return chance.choice([f"${kind}", f"${kind}", {"$literal": chance.choice(VALUES[kind])}])


def operation(chance, kind, depth):
    names, shape = chance.choice(SIGNATURES[kind])
    operands = {
        field: expression(chance, wanted.rstrip("?"), depth)
        for field, wanted in (shape.items() if type(shape) is dict else enumerate(shape))
        if not wanted.endswith("?") or chance.random() < 0.5
    }
    return {chance.choice(names.split()): operands if type(shape) is dict else [*operands.values()]}


def compound(chance):
    """Operators whose operands have a shape of their own."""

    def some(kind):
        return expression(chance, kind, 0)

    spelling, layout = chance.choice(FORMATTED_DATES)
    return chance.choice([
        {"$let": {"vars": {"x": some("any")}, "in": ["$$x", "$$x.a", {"b": "$$REMOVE"}]}},
        {"$switch": {"branches": [{"case": some("any"), "then": some("any")}], "default": 0}},
        {"$zip": {"inputs": [some("array"), "$array"], "useLongestLength": chance.random() < 0.5}},
        {"$arrayToObject": [chance.choice([{"$objectToArray": "$object"}, [["k", some("any")]]])]},
        {"$dateFromString": {"dateString": spelling, "format": layout}},
    ])  # fmt: skip


def case(chance):
    documents = [
        document | {"null": None} | {kind: chance.choice(each) for kind, each in VALUES.items()}
        for document in data.documents(chance, 3)
    ]
    kinds = chance.choices([*SIGNATURES], [len(each) for each in SIGNATURES.values()], k=8)
    specs = [*(operation(chance, kind, chance.randrange(2)) for kind in kinds), compound(chance)]
    commands = [
        {"aggregate": "c", "pipeline": [{"$project": {"result": spec}}], "cursor": {}}
        for spec in specs
    ]
    commands.append({"find": "c", "filter": {"$expr": operation(chance, "bool", 0)}})
    chance.shuffle(commands)
    # Which of two faults is met first is not defined, so only a lone operator's code is compared.
    # In a query, the code also depends on how far the server has optimised the expression.
    # Rounding the least int32 overflows in the server.
    is_least = any(each["number"] == -(2**31) for each in documents)
    return {"c": documents}, [
        {"command": command, "any_error": "find" in command or _operators(command) > 1}
        for command in commands
        if not (is_least and "$round" in repr(command))
    ]


def _operators(spec):
    if type(spec) is dict:
        own = sum(name[0] == "$" and name not in ("$project", "$expr", "$literal") for name in spec)
        return own + _operators([*spec.values()])
    return sum(map(_operators, spec)) if type(spec) is list else 0
