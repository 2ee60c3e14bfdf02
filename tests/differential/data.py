"""Small documents over few names and values, so that generated commands often hit something."""

from datetime import datetime

from bson import Binary, Decimal128, Int64, MaxKey, MinKey, ObjectId, Regex, Timestamp

NAMES = ["a", "b", "c"]
NUMBERS = [
    *(0, 1, 2, 3, -1, 5, 7, 1.0, 2.5, -0.0, -1.5, Int64(2), Int64(2**53 + 1), 2**31 - 1),
    *(Decimal128("1.0"), Decimal128("2.50"), float("nan"), float("inf")),
]
TEXTS = ["", "a", "b", "ab", "Ab", "a b", "é", "1", "2.5"]
DATES = [datetime(1969, 12, 31), datetime(2020, 2, 29, 13, 5, 7, 250000), datetime(2024, 12, 30)]
RARE = [
    *(ObjectId("0" * 24), ObjectId("f" * 24), b"\x05", Binary(b"ab", 128), Timestamp(5, 1)),
    *(Regex("a", "i"), MinKey(), MaxKey()),
]


def scalar(chance):
    kinds = [NUMBERS[:7], NUMBERS, TEXTS, [None], [True, False], DATES, RARE]
    [kind] = chance.choices(kinds, [5, 4, 5, 2, 1, 1, 1])
    return chance.choice(kind)


def value(chance, depth=2):
    roll = chance.random()
    if not depth or roll < 0.55:
        return scalar(chance)
    if roll < 0.8:
        return [value(chance, depth - 1) for _ in range(chance.randrange(4))]
    return fields(chance, depth - 1)


def fields(chance, depth=2):
    return {name: value(chance, depth) for name in chance.sample(NAMES, chance.randrange(4))}


def documents(chance, count=8):
    return [{"_id": number, **fields(chance, chance.randint(1, 3))} for number in range(count)]


def path(chance, positions=True):
    rest = chance.choices([0, 1, 2], [6, 3, 1])[0]
    later = NAMES * 2 + (["0", "1"] if positions else [])
    return ".".join([chance.choice(NAMES), *chance.choices(later, k=rest)])
