"""A literal that is read must survive being written, and mean what it means to QuickJS."""

import functools
import json
import math
import struct

import quickjs

from mapfold import Error
from mapfold.core.javascript.constructors import CONSTRUCTORS
from mapfold.core.javascript.literal import parse_literal
from mapfold.core.javascript.notation import shell_text
from mapfold.core.values.extended import WRAPPERS
from tests.fuzz.mutation import mutated
from tests.strategies import as_bson

NUMBERS = ["0", "-0", "1", "-7", "+3", "2.5", ".5", "5.", "1e3", "1E-7", "1e21", "1e400"]
NUMBERS += ["0x1F", "0b11", "0o17", "017", "1_000", "2147483648"]
NUMBERS += ["9007199254740993", "9223372036854775808", "NaN", "-Infinity", "99", "2024", "1n"]
LETTERS = [*"ab é😀\t/$0{", r"\n", r"\0", r"\1", r"\101", r"\8", r"\x41", r"\u00e9"]
LETTERS += [r"\u{1F600}", r"\ud83d", r"\ude00", r"\\", r"\q"]
LETTERS += ["\\\n", "\\\r\n", "\\\r", "\\\u2028", "\r\n", "\u2028", "\\'", '\\"', "\0", "\ud800"]
WORDS = ["true", "false", "null", "undefined", "MinKey", "/a[/]b/i", "function () { return 1 }"]
ARGUMENTS = ['"2024-02-29T12:00:00Z"', '"0123456789abcdef01234567"', '"AQID"', '"12"', '"hex"']
NAMES = ["a", "b", "é", "$gt", r"\u0061", "null", "get", "t", "i", "base64", "subType", "pattern"]
PIECES = [
    *"{}[](),:'\"`\\/+-.;=!0e_ \n",
    "//",
    "/*",
    "*/",
    "<!--",
    "-->",
    "...",
    "?.",
    "${",
    "new ",
]
PIECES += ["\ufeff", "\u00a0", "\u200b", "\u2028", "\r", "\0"]

# Numbers go as their bits and objects as pairs, since JSON would change both.
_DESCRIBE = """(quoted) => {
  const bits = (n) => Array.from(new Uint8Array(new Float64Array([n + 0]).buffer));
  const describe = (v) =>
    typeof v === "number" ? (v === v ? { bits: bits(v) } : "NaN") :
    Array.isArray(v) ? Array.from(v, describe) :
    v && typeof v === "object" ? { fields: Object.entries(v).map(([k, x]) => [k, describe(x)]) } :
    v ?? null;
  try { return JSON.stringify([describe((0, eval)(`(${JSON.parse(quoted)}\\n)`))]); }
  catch { return "[]"; }
}"""


def generate(chance):
    return mutated(chance, literal(chance, 3), PIECES)


def literal(chance, depth):
    def several(make):
        return ", ".join(make() for _ in range(chance.randrange(4)))

    def inner():
        return literal(chance, depth - 1)

    def text():
        quote = chance.choice("\"'`")
        return quote + "".join(chance.choices(LETTERS, k=chance.randrange(3))) + quote

    def name():
        named = [chance.choice(each) for each in (NAMES, NAMES, NUMBERS, sorted(WRAPPERS))]
        return chance.choice([*named, text(), f"[{literal(chance, 0)}]"])

    def argument():
        return chance.choice([chance.choice(ARGUMENTS), chance.choice(NUMBERS), inner()])

    forms = [
        lambda: chance.choice(NUMBERS),
        lambda: chance.choice(WORDS),
        text,
        lambda: f"{text()} + {text()}",
        lambda: f"[{several(inner)}]",
        lambda: "{" + several(lambda: f"{name()}: {inner()}") + "}",
        lambda: (
            f"{chance.choice(['', 'new '])}{chance.choice([*CONSTRUCTORS])}({several(argument)})"
        ),
    ]
    return chance.choice(forms[:4] if depth <= 0 else forms + forms[4:6])()


def judge(text):
    try:
        value = parse_literal(text)
    except Error:
        return "refused"
    assert as_bson(parse_literal(shell_text(value))) == as_bson(value), shell_text(value)
    has_types = any(word in text for word in (*CONSTRUCTORS, *WRAPPERS))
    if not has_types and _is_json(value):
        # No answer means that tree-sitter is more lenient than QuickJS, which changes no value.
        for theirs in json.loads(_quickjs()(json.dumps(text))):
            assert _agrees(value, theirs), (value, theirs)
    return "read"


@functools.cache
def _quickjs():
    return quickjs.Context().eval(_DESCRIBE)


def _is_json(value):
    if type(value) in (dict, list):
        return all(map(_is_json, value.values() if type(value) is dict else value))
    return value is None or type(value) is str or isinstance(value, int | float)


def _agrees(ours, theirs):
    match theirs:
        case {"bits": bits}:
            return float(ours) == struct.unpack("d", bytes(bits))[0]
        case {"fields": pairs}:
            return ours.keys() == dict(pairs).keys() and all(_agrees(ours[k], v) for k, v in pairs)
        case list():
            return len(ours) == len(theirs) and all(map(_agrees, ours, theirs))
        case "NaN" if type(ours) is float:
            return math.isnan(ours)
    return ours == theirs
