"""The quick ways of the built-ins give what their general ways do."""

import json
import random

import pytest
import quickjs

from mapfold.core.javascript.runtime.interpreter import Interpreter, typed
from mapfold.core.values.stored import encode

SPELLINGS = [
    *("{m}/{d}/{y}", "{y}/{m}/{d} {clock}", "{y}/{m:02}/{d:02}", "{name} {d}, {y} {clock}"),
    *("Tue, {d:02} {name} {y} {clock} GMT", "{d} {name} {y} {clock} {east}", "{d} {name} {y}"),
    *("Sun {name} {d:02} {y} {clock} GMT{east} (Central Time)", "Mon {name} {d} {y}"),
    "Wed {name} {d:02} {clock} {east} {y}",
]
NAMES = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]


@pytest.fixture(scope="module")
def call():
    interpreter = Interpreter()
    return lambda source, *arguments: interpreter.call("test", source, None, list(arguments))


def dates(spelling):
    pick = random.Random(spelling).randrange
    for _ in range(150):
        clock = f"{pick(24):0{pick(1, 3)}}:{pick(60):02}" + f":{pick(60):02}" * pick(2)
        sign, hours, minutes = "+-"[pick(2)], pick(15) * pick(2), pick(60) * pick(2)
        yield spelling.format(
            y=pick(1000, 10_000),
            m=pick(1, 13),
            d=pick(1, 32),
            name=NAMES[pick(12)],
            clock=clock,
            iso=f"{pick(24):02}:{pick(60):02}:{pick(60):02}.{pick(1000):03}",
            east=f"{sign}{hours:02}{minutes:02}",
            zone=f"{sign}{hours:02}:{minutes:02}",
        )


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_usual_date_is_read_as_it_is_with_a_space_after_it(call, spelling):
    texts = list(dates(spelling))
    parse = "(texts, end) => texts.map((text) => String(Date.parse(text + end)))"
    assert call(parse, texts, "") == call(parse, texts, " ")


@pytest.mark.parametrize("zone", ["Z", "", "{zone}"])
@pytest.mark.parametrize("reader", ["new Date", "ISODate"])
def test_a_usual_iso_date_is_read_as_it_is_with_a_fourth_decimal(call, reader, zone):
    texts = list(dates("{y}-{m:02}-{d:02}T{iso}" + zone))
    parse = f"(texts) => texts.map((text) => +{reader}(text))"
    assert call(parse, texts) == call(parse, [f"{text[:23]}0{text[23:]}" for text in texts])


@pytest.mark.parametrize("odd", ["1", "-0", "Infinity", "'7'", "null"])
@pytest.mark.parametrize("body", ["return a - b", "return b - a", "a - b"])
def test_many_numbers_sort_as_under_any_other_comparator(call, body, odd):
    numbers = random.Random(1).choices([0, 1, -2.5, 3, 1e300], k=60)
    sort = "(list) => [...list, %s, ...list].sort(function (a, b) { %s })"
    quick, general = (call(sort % (odd, each), numbers) for each in (body, f"var x; {body}"))
    assert repr(quick) == repr(general)


PATTERNS = [
    *(r"/\s+/", r"/\s/", r"/\W+/g", r"/\D/", "/ /", "/ +/y", "/[ ,]+/", "/[^a]+/", "/[^a]/i"),
    *(r"/[\] ]+/", "/[^]/", "/[,]/", "/[ ]*/", "/[ ]+?/", "/( )/", "/[ ][a]/", r"/\W/u"),
]
# Every text of up to four of these characters.
SPLITS = r"""function () {
    var texts = [""];
    for (var text of texts) if (text.length < 4) for (var c of "aA ,\t") texts.push(text + c);
    return JSON.stringify(texts.map((text) => [text.split(PATTERN), text.split(PATTERN, 2)]));
}"""


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_split_is_what_quickjs_gives(call, pattern):
    source = SPLITS.replace("PATTERN", pattern)
    assert call(source) == quickjs.Context().eval(f"({source})()")


def test_whole_doubles_are_tagged_outside_strings_only():
    pick = random.Random(3).choices
    for _ in range(300):
        name, text = ("".join(pick(["\\", '"', ":1.0,", "[2.0]", "é"], k=4)) for _ in range(2))
        found = json.loads(typed(encode({name: [text, -30.0, 1.05, 1e300, 4], "z": 0.0})))
        assert found == {name: [text, {"$double": -30}, 1.05, 1e300, 4], "z": {"$double": 0}}
