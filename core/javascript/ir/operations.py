"""The closed table of the IR's operations, with the kinds that each takes and gives.

An operation means what JavaScript's of that name does. On operands of other kinds than those
listed here, it is not defined, and the input must go to QuickJS.
"""

from __future__ import annotations

from msgspec import Struct

Kinds = frozenset[str]

NULLISH = frozenset({"null", "undefined"})
NUMERIC = frozenset({"number", "long", "decimal"})  # To JavaScript the last two are objects.
NUMBER, STRING, BOOLEAN, DATE, ARRAY, OBJECT, REGEX = (
    frozenset({kind})
    for kind in ("number", "string", "boolean", "date", "array", "object", "regex")
)
PRIMITIVE = NUMBER | STRING | BOOLEAN | NULLISH
SCALAR = PRIMITIVE | DATE
PLAIN = SCALAR | ARRAY | OBJECT
SEQUENCE = STRING | ARRAY
ANY = PLAIN | NUMERIC | REGEX | {"objectId", "binData", "timestamp", "function"}
ANY |= {"javascript", "javascriptWithScope", "minKey", "maxKey"}

DATE_PARTS = ("FullYear", "Month", "Date", "Hours", "Minutes", "Seconds", "Milliseconds")


class Signature(Struct, frozen=True):
    """An operation's type. `gives` is None if the kind of the result depends on the operands.

    The last operand may be `repeated`, and as many as are `optional` left out. An operation that
    `binds` variables has them after its first operand, for use in the rest.
    """

    takes: tuple[Kinds, ...]
    gives: str | None = None
    optional: int = 0
    repeated: bool = False
    binds: int = 0

    def accepts(self, count: int) -> bool:
        return len(self.takes) - self.optional <= count and (
            self.repeated or count <= len(self.takes)
        )

    def operand(self, position: int) -> Kinds:
        return self.takes[min(position, len(self.takes) - 1)]


def _any_number_of(kinds: Kinds, gives: str | None) -> Signature:
    return Signature((kinds,), gives, optional=1, repeated=True)


_TABLE = {
    # Leaves. An alias stands for a place in the symbolic store; `refused`, for code with no term.
    "const var alias refused": Signature(()),
    "function global": Signature((), "function"),
    "regex": Signature((), "regex"),
    "parameter": Signature((ANY,)),  # A named constant, on whose value no rule relies.
    # Tests and choices.
    "and or": _any_number_of(BOOLEAN, "boolean"),
    "not": Signature((BOOLEAN,), "boolean"),
    "truthy is": Signature((ANY,), "boolean"),
    "eq": Signature((PLAIN, PLAIN), "boolean"),
    "lt le gt ge": Signature((SCALAR, SCALAR), "boolean"),
    "cond": Signature((BOOLEAN, ANY, ANY)),
    "narrowed": Signature((ANY,)),  # Its operand, where a test has shown it to be of one kind.
    "typeof": Signature((PLAIN | {"objectId", "long"},), "string"),
    # Tests that only guards use. `no_throw` is its operand, where failing costs only an error.
    "no_throw": Signature((BOOLEAN,), "boolean"),
    "is_ordered": Signature((ARRAY,), "boolean"),  # Numbers, and neither NaN nor -0.
    "is_plain_name": Signature((ANY,), "boolean"),  # Neither inherited nor like an array's index.
    # Numbers. `number` is an operator's conversion, and `to_number` one that the code spells out.
    "add sub mul div mod pow atan2": Signature((NUMBER, NUMBER), "number"),
    "number to_number": Signature((SCALAR,), "number"),
    "math int32 double": Signature((NUMBER,), "number"),
    "parse quoted_number": Signature((PRIMITIVE,), "number"),
    "rounded": Signature((NUMBER, NUMBER), "number"),  # The number that toFixed spells.
    "boxed": Signature((NUMBER,), "long"),  # NumberInt or NumberLong.
    "is_nan": Signature((PRIMITIVE,), "boolean"),
    "is_integer is_finite": Signature((NUMBER,), "boolean"),
    "plus": Signature((PRIMITIVE, PRIMITIVE)),  # Where the operands' kinds decide at run time.
    "sum": Signature((ARRAY,), "number"),
    "extreme": Signature((ARRAY,)),  # Null for no items.
    "minmax": Signature((NUMBER | NULLISH,), repeated=True),  # It skips null.
    # Text. `text` is an operator's conversion, and `to_string` one that the code spells out.
    "text to_string": Signature((PRIMITIVE,), "string"),
    "tojson": Signature((ANY,), "string"),  # The shell's.
    "json": Signature((PLAIN - {"undefined"},), "string"),  # JSON.stringify.
    "concat_text": _any_number_of(STRING, "string"),
    "case trim": Signature((STRING,), "string"),
    "substring": Signature((STRING, NUMBER, NUMBER), "string", optional=1),
    "pad": Signature((STRING, STRING), "string"),
    "fixed": Signature((NUMBER, NUMBER), "string"),
    "replace": Signature((STRING, STRING, STRING), "string"),
    # (text, found, pattern, what to put in), where `found` is `{match, idx, captures}`.
    "replace_matches": Signature((STRING, ANY, REGEX, STRING), "string", binds=1),
    "search": Signature((STRING, REGEX), "number"),
    "starts ends": Signature((STRING, STRING), "boolean"),
    "compare": Signature((STRING, STRING), "number"),
    "split": Signature((STRING, STRING), "array"),
    "test": Signature((STRING, REGEX), "boolean"),
    "match": Signature((STRING, REGEX)),
    "matches pieces": Signature((STRING, REGEX), "array"),
    # Dates.
    "date": Signature((NUMBER | DATE,), "date"),
    "date_from": Signature((NUMBER, NUMBER), "date", repeated=True),
    "date_part": Signature((DATE,), "number"),
    "date_start": Signature((DATE,), "date"),  # With all that is finer than one part set to nought.
    "date_text": Signature((DATE,), "string"),
    # Arrays.
    "array": _any_number_of(ANY, "array"),
    "concat": _any_number_of(ARRAY, "array"),
    "length": Signature((SEQUENCE,), "number"),
    "index_of": Signature((SEQUENCE, PRIMITIVE, NUMBER), "number", optional=1),
    "includes": Signature((SEQUENCE, PRIMITIVE), "boolean"),
    "join": Signature((ARRAY, STRING), "string"),
    "slice": Signature((ARRAY, NUMBER, NUMBER), "array", optional=1),
    "put_item": Signature((ARRAY, NUMBER, ANY), "array"),  # In a slot, or just past the last.
    "flat reverse distinct key_order": Signature((ARRAY,), "array"),
    "union": Signature((ARRAY, ARRAY), "array"),  # The first, and what is new in the second.
    "listed": Signature((ANY,), "array"),  # An array itself, and anything else in one.
    "range": Signature((NUMBER, NUMBER, NUMBER), "array"),
    # Loops: (source, item, body), (source, item, *keys) and (source, item, state, start, step).
    "map filter": Signature((ARRAY, ANY, ANY), "array", binds=1),
    "sort": Signature((ARRAY, ANY, ANY), "array", repeated=True, binds=1),
    "fold": Signature((ARRAY, ANY, ANY, ANY, ANY), binds=2),
    # Objects. An entry is `{k, v}`.
    "object": _any_number_of(ANY, "object"),
    "get": Signature((OBJECT | PRIMITIVE,)),
    "index": Signature((OBJECT | SEQUENCE, PRIMITIVE)),
    "has": Signature((OBJECT | SEQUENCE, PRIMITIVE), "boolean"),
    "put": Signature((OBJECT, STRING, ANY), "object"),
    "without": Signature((OBJECT, STRING), "object"),
    "assign": Signature((OBJECT, OBJECT), "object"),
    "entries": Signature((OBJECT,), "array"),
    "merged from_entries": Signature((ARRAY,), "object"),
    "identity": Signature((ANY,)),  # Equal for two values whose JSON texts are.
}
OPERATIONS = {name: signature for names, signature in _TABLE.items() for name in names.split()}
