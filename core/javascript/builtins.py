"""The table of built-in functions and of the shell's helpers: which exist, and what they do."""

from __future__ import annotations

import re
from enum import Enum, auto

from msgspec import Struct


class Result(Enum):
    """What a built-in returns, as far as the points-to analysis cares."""

    NUMBER = auto()  # Or a boolean, or nothing.
    TEXT = auto()  # Or any other primitive.
    FRESH = auto()  # A new object that shares nothing.
    COPY = auto()  # A new object that may hold what the receiver and the arguments do.
    MAPPED = auto()  # A new array of what the callback returns.
    ANY = auto()  # The receiver, an argument, or something within them.


class Behaviour(Struct, frozen=True):
    """What a call does. `callback` is the position of an argument that it calls, if not text."""

    result: Result
    callback: int | None = None
    visits_elements: bool = False
    takes_text: bool = False
    changes_receiver: bool = False


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _table(behaviours: dict[str, Behaviour]) -> dict[str, Behaviour]:
    return {name: behaviour for names, behaviour in behaviours.items() for name in names.split()}


def _date_methods(verb: str) -> str:
    units = _words("Date FullYear Hours Milliseconds Minutes Month Seconds")
    return " ".join(f"{verb}{unit} {verb}UTC{unit}" for unit in units) + f" {verb}Time {verb}Year"


_MATH = """abs acos acosh asin asinh atan atan2 atanh cbrt ceil clz32 cos cosh exp expm1 floor
    fround hypot imul log log10 log1p log2 max min pow random round sign sin sinh sqrt tan tanh
    trunc"""

CONVERTERS = frozenset(f"Math.{name}" for name in _MATH.split()) | _words(
    """Number Boolean String parseInt parseFloat isNaN isFinite isNumber isString isObject
    Number.isInteger Number.isFinite Number.isNaN Number.isSafeInteger Number.parseInt
    Number.parseFloat Array.isArray"""
)
PRINTERS = _words(
    """print printjson printjsononeline console.log console.info console.warn console.error
    console.debug"""
)
ENCODERS = _words("Object.bsonsize bsonBinaryEqual")
CONSTANT = re.compile(r"Infinity|NaN|MinKey|MaxKey|(Math|Number)\.([A-Z0-9_]+|NaN)")
LAST_MATCH = _words(
    "$1 $2 $3 $4 $5 $6 $7 $8 $9 $_ $& $+ $` $' input lastMatch lastParen leftContext rightContext"
)
MERGERS = _words("Object.assign")

FUNCTIONS = _table(
    {
        " ".join(CONVERTERS - {"String"}): Behaviour(Result.NUMBER),
        """Date.now Date.parse Date.UTC Object.is Object.hasOwn Object.bsonsize Array.contains
        Array.stdDev Object.prototype.hasOwnProperty.call bsonWoCompare bsonBinaryEqual assert
        bsonUnorderedFieldsCompare doassert""": Behaviour(Result.NUMBER),
        """String String.fromCharCode String.fromCodePoint encodeURI encodeURIComponent decodeURI
        decodeURIComponent escape unescape btoa atob hex_md5 tojson tojsononeline tostrictjson
        Object.prototype.toString.call""": Behaviour(Result.TEXT),
        """Date ISODate ObjectId NumberInt NumberLong Timestamp BinData HexData UUID MD5
        Object.keys Object.keySet Object.getOwnPropertyNames""": Behaviour(Result.FRESH),
        """Array Array.of Array.unique Map Set Error TypeError RangeError DBRef Object.values
        Object.entries Object.fromEntries Object.create Object.merge""": Behaviour(Result.COPY),
        """Object RegExp NumberDecimal Array.sum Array.max Array.min""": Behaviour(Result.ANY),
        "Array.avg Math.max.apply Math.min.apply": Behaviour(Result.NUMBER),
        "Array.from": Behaviour(Result.COPY, callback=1),
        "JSON.parse": Behaviour(Result.ANY, callback=1),
        "JSON.stringify": Behaviour(Result.TEXT, callback=1, takes_text=True),
    }
)

METHODS = _table(
    {
        _date_methods("get"): Behaviour(Result.NUMBER),
        """indexOf lastIndexOf includes startsWith endsWith search test has hasOwnProperty
        localeCompare charCodeAt codePointAt getDay getUTCDay getTimezoneOffset toNumber equals
        compare getInc subtype""": Behaviour(Result.NUMBER),
        """charAt substr substring toLowerCase toUpperCase toLocaleLowerCase toLocaleUpperCase trim
        trimStart trimEnd trimLeft trimRight ltrim rtrim pad padStart padEnd repeat normalize join
        toString toLocaleString toFixed toPrecision toExponential toISOString toDateString
        toTimeString toUTCString toGMTString toLocaleDateString toLocaleTimeString zeroPad hex
        base64""": Behaviour(Result.TEXT),
        "split match matchAll exec getTimestamp toJSON": Behaviour(Result.FRESH),
        "slice concat flat keys values entries toReversed toSpliced with": Behaviour(Result.COPY),
        "at get valueOf": Behaviour(Result.ANY),
        "replace replaceAll": Behaviour(Result.TEXT, callback=1, takes_text=True),
        "forEach some every findIndex findLastIndex": Behaviour(Result.NUMBER, 0, True),
        "map flatMap": Behaviour(Result.MAPPED, 0, True),
        "filter": Behaviour(Result.COPY, 0, True),
        "find findLast": Behaviour(Result.ANY, 0, True),
        "reduce reduceRight": Behaviour(Result.ANY, callback=0),
        "toSorted": Behaviour(Result.COPY, callback=0),
        "sort": Behaviour(Result.ANY, callback=0, changes_receiver=True),
        "pop shift splice reverse fill add set": Behaviour(Result.ANY, changes_receiver=True),
        "push unshift delete clear": Behaviour(Result.NUMBER, changes_receiver=True),
        _date_methods("set"): Behaviour(Result.NUMBER, changes_receiver=True),
    }
)

OBJECT_MEMBERS = _words(
    """constructor hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString toString valueOf
    __proto__ __defineGetter__ __defineSetter__ __lookupGetter__ __lookupSetter__"""
)

# The names under which data inherits an object that all calls share.
INHERITED = (OBJECT_MEMBERS | METHODS.keys()) | _words(
    """anchor apply big bind blink bold call chunks compile copyWithin difference drop fixed
    fontcolor fontsize getOrInsert getOrInsertComputed intersection isDisjointFrom isSubsetOf
    isSupersetOf isWellFormed italics length link next prototype small strike sub sup take
    singleton symmetricDifference toArray toStringIncomparable
    toPercentStr toWellFormed tojson union windows"""
)

# Merely naming these gives no way to see state.
HARMLESS_GLOBALS = frozenset(path.split(".")[0] for path in FUNCTIONS) | _words(
    "Infinity NaN MinKey MaxKey Code"
)

GLOBALS = (HARMLESS_GLOBALS | OBJECT_MEMBERS) | _words(
    """AggregateError ArrayBuffer AsyncDisposableStack Atomics BigInt BigInt64Array BigUint64Array
    DOMException DataView DisposableStack EvalError FinalizationRegistry Float16Array Float32Array
    Float64Array Function Int16Array Int32Array Int8Array InternalError Iterator Promise Proxy
    ReferenceError Reflect SharedArrayBuffer SuppressedError Symbol SyntaxError URIError Uint16Array
    Uint32Array Uint8Array Uint8ClampedArray WeakMap WeakRef WeakSet arguments bsonObjToArray
    console emit eval gc globalThis performance print printjson printjsononeline queueMicrotask
    sleep sortDoc this tojsonObject undefined version $mapfold"""
)

# Words by which code may reach a global without naming it.
REFLECTION = _words("eval Function globalThis this constructor prepareStackTrace")

# Those that an editor offers: by their owner, where "" is the global object, and by type.
COMMON_MEMBERS = {
    "": """emit print printjson printjsononeline tojson tojsononeline tostrictjson assert hex_md5
        bsonWoCompare sortDoc isNumber isString isObject ObjectId ISODate NumberInt NumberLong
        NumberDecimal BinData HexData UUID Timestamp Array Object Math JSON Date console""",
    "Array": "sum avg min max stdDev contains unique shuffle isArray from",
    "Object": "keys values entries assign extend merge deepMerge keySet bsonsize",
    "Math": "abs ceil floor round trunc min max pow sqrt log exp",
    "JSON": "parse stringify",
    "console": "log",
}
COMMON_METHODS = {
    "array": "length forEach map filter some includes join",
    "date": "getFullYear getMonth getDate getDay getHours getTime toISOString",
    "string": "length toLowerCase toUpperCase trim split slice startsWith includes match",
}
