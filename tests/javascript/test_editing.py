import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mapfold.core.errors import Error
from mapfold.core.javascript.editing.completion import completion_context
from mapfold.core.javascript.editing.definitions import definition_at
from mapfold.core.javascript.editing.differences import differences
from mapfold.core.javascript.editing.formatting import formatted
from mapfold.core.javascript.editing.pasting import converted
from mapfold.core.javascript.rewrite import spliced

quick = settings(max_examples=150, derandomize=True, deadline=None)
fragments = st.lists(
    st.sampled_from(
        [*"(){}[];,.=\n \"'`/é😀a", "function ", "var ", "this", "=>", "for ", " of ", "use a\n"]
    )
).map("".join)

JOB = """use shop
var RATE = {low: 1};
function weight(item) {
  return item.price * RATE.low;
}
var map = function () {
  var doc = this;
  for (var i = 0; i < doc.items.length; i++) {
    var line = this.items[i];
    if (line.qty > 0 && doc.city) emit(line.sku, weight(line));
  }
  this.items.forEach(function (each) {
    emit({sku: each.sku}, [each.qty]);
  });
};
db.orders.mapReduce(map, reduce, {out: "totals"});
"""
ITEM = ("items", None)


@quick
@given(fragments, fragments)
def test_differences_turn_one_text_into_the_other(old, new):
    assert spliced(old, differences(old, new)) == new


def test_differences_leave_what_is_the_same():
    assert differences("a = 1;\nb;\nc = 2;\n", "a = 5;\nb;\nc = 27;\n") == [
        (4, 5, "5"),
        (15, 15, "7"),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("use my-db\nif(a){\nb( 1,2 )}\n", "use my-db\nif (a) {\n  b(1, 2)\n}\n"),
        ("f(function(){\n    a=`x\n y`;\nb})", "f(function () {\n    a = `x\n y`;\n    b\n})"),
        ("if (a) {\n\tb;\nc=/ +/;\n}", "if (a) {\n\tb;\n\tc = / +/;\n}"),
        ("  a=1 // é  b\nshow dbs", "a = 1 // é  b\nshow dbs"),
        ("if(a){b;c}else{d}", "if (a) {\n  b;\n  c\n} else { d }"),
        ("\n\n", "\n\n"),
    ],
)
def test_format(text, expected):
    assert formatted(text) == expected


def test_format_keeps_to_the_selected_lines():
    text = "a=1;\nfunction f(){\nb=2;\nc=3;\nd=4;\n}\n"
    selection = (text.index("c=3"), text.index("d"))
    assert formatted(text, selection) == text.replace("c=3", "  c = 3")


@pytest.mark.parametrize(
    ("text", "reason"),
    [("a;\nb = (;\n", "line 2 has a syntax error"), ("x = a++ / 2 + '/ a+b'", "would change")],
)
def test_format_refuses(text, reason):
    with pytest.raises(Error, match=reason):
        formatted(text)


@pytest.mark.parametrize(
    "text",
    [
        "var ^a; function f(b) { return |a; }",
        "var a; function f(^a) { return a|; }",
        "var a; function f() { |a; if (x) { var ^a; } }",
        "let ^a; { let a; } |a",
        "let a; for (const ^a of b) |a;",
        "|f(); function ^f() {}",
        "'é😀'; const {b: [^a]} = c; g({|a})",
        "try {} catch (^e) { |e }",
        "function f() { ^total = 0; } function g() { return |total; }",
        "class A { m(^x) { return async () => |x; } }",
        "var jobs = {^daily: 1}; jobs.|daily",
        "jobs.^daily = 1; f(jobs.|daily)",
        "use shop\nvar map = function (^v) {\n  if (|v > \nvar reduce = function (v) {};",
        "var map = function (v) {\n  emit(v, [\n\nvar ^v = 1;\nf(|v);",
        "var map = function () {\n  emit(|g(\n};\nfunction ^g() {}",
    ],
)
def test_definitions(text):
    use, target = text.replace("^", "").index("|"), text.replace("|", "").index("^")
    assert definition_at(re.sub(r"[|^]", "", text), use).offset == target


def test_a_name_from_elsewhere_has_no_place():
    assert definition_at("function f() { var addUp; addUp = 1; } addUp", 42) == ("addUp", None)
    assert definition_at("'addUp'", 3) is None


@pytest.mark.parametrize(
    ("code", "path"),
    [
        ("this.items.forEach(function (g) { g.", ITEM),
        ("this.items.filter(a => a.x).map(g => g.size.", (*ITEM, "size")),
        ("this.items.reduce((sum, g) => sum + g.", ITEM),
        ("this.items.reduce((sum, g) => sum.", None),
        ("for (const g of this.items || []) g.", ITEM),
        ("for (var g in this.items) g.", None),
        ("var d = this, g; g = d['items'][0]; g?.", ITEM),
        ("const {items: [first]} = this; first.", ITEM),
        ("this.items.forEach(({size}) => size.", (*ITEM, "size")),
        ("this.items.forEach(function () { this.", None),
        ("this.items.forEach(() => this.", ()),
        ("var g = this; [1].forEach(function (g) { g.", None),
        ("var a = b, b = a; a.", None),
    ],
)
def test_the_path_of_an_owner(code, path):
    assert completion_context("var map = function () {\n  " + code, "").path == path


@pytest.mark.parametrize("kept", ["all", "the later lines", "nothing"])
def test_members_are_known_however_much_follows(kept):
    paths = {"this": (), "doc": (), "line": ITEM, "each": ITEM}
    for found in re.finditer(r"\b(this|doc|line|each)\.(\w+)", JOB):
        rest = JOB[found.end() :]
        after = {"all": rest, "the later lines": rest[rest.index("\n") :], "nothing": ""}[kept]
        assert completion_context(JOB[: found.start(2)], after).path == paths[found[1]], found


def test_a_helper_s_parameter_is_what_map_passes():
    context = completion_context(*JOB.split("price"))
    assert (context.path, context.line) == (ITEM, 9)


def test_the_script_s_own_names():
    names = completion_context(*JOB.split("each.qty")).names
    assert list(names) == ["each", "doc", "i", "line", "RATE", "weight", "map"]
    assert completion_context(*JOB.rsplit("low", 1)).names == {"low": "property"}
    assert completion_context("var total; var ", " = 1").owner is None


@quick
@given(fragments, fragments)
def test_any_text_can_be_asked_about(before, after):
    completion_context(before, after)
    converted(before + after)
    found = definition_at(before + after, len(before))
    if found and found.offset is not None:
        assert (before + after)[found.offset :].lstrip("\"'").startswith(found.name.split(".")[-1])


@pytest.mark.parametrize(
    "text", ["[" * 20_000, f"var {'[' * 3000}b{']' * 3000} = 1;"], ids=range(2)
)
def test_deep_nesting_is_given_up_on(text):
    assert completion_context(f"{text} b.", "").path is None


@pytest.mark.parametrize(
    ("pasted", "code"),
    [
        (
            '$map = new MongoCode("function() { " .\n  "emit(\\"a\\", /\\d/);" . // why\n \'}\');',
            'var map = function () { emit("a", /\\d/); };',
        ),
        (
            "new \\MongoDB\\BSON\\Javascript("
            '"function () { f($a, {$b["c"]}, \\$d, " . g($e) . ") }")',
            'function () { f(${a}, ${b["c"]}, $d, ${g($e)}) }',
        ),
        (
            "$r = <<<'JS'\n  function (k) {\n    return '$k\\n';\n  }\n  JS;\n",
            "var r = function (k) {\n  return '$k\\n';\n};\n",
        ),
        (
            "new MongoCode('function () { f(\\'a\\') }', array('n' => f(1)))",
            "/* scope: array('n' => f(1)) */\nfunction () { f('a') }",
        ),
        (
            '    m = Code("""\n        function () {\n'
            '          f(/\\d/, "\\\\n");\n        }\n    """)'
            '\n    r = bson.Code("function (k) {" "}")',
            'var m = function () {\n  f(/\\d/, "\\n");\n};\n\nvar r = function (k) {};',
        ),
        ('f"function () {{ f({low}) }}"', "function () { f(${low}) }"),
        ('"function () { f(%d %% 2, %s) }" % (a, b.c)', "function () { f(${a} % 2, ${b.c}) }"),
        ('"function () {{ f({}, {x}) }}".format(a, x=b)', "function () { f(${a}, ${b}) }"),
        ('"function () { f(" + str(n) + ") }"', "function () { f(${n}) }"),
        (
            "map = %Q{\n  function() {\n    f(#{opts[:n]}, '\\u00e9');\n  }\n}",
            "var map = function() {\n  f(${opts[:n]}, 'é');\n};",
        ),
        ("%q(function () { f(/\\d/, '#{a}') })", "function () { f(/\\d/, '#{a}') }"),
        ('"function () { f(#{h["a"]}) }"', 'function () { f(${h["a"]}) }'),
        (
            "@m = BSON::Code.new(<<~JS)\n  function () {\n    f(#{n});\n  }\nJS",
            "var m = function () {\n  f(${n});\n};",
        ),
        (
            "> var f = function () {\n... g();\n... }\n> f()\n3\n",
            "var f = function () {\ng();\n}\nf()\n",
        ),
    ],
)
def test_pasted_code_is_unwrapped(pasted, code):
    assert converted(pasted).code == code


def test_the_message_names_the_host_s_values():
    assert "${low}" in converted("$m = \"function () { f('$low') }\";").message


@pytest.mark.parametrize(
    "pasted",
    [
        JOB,
        '"a function"',
        '"function"',
        "function () {}",
        '$m = "function () {}"; launch($m);',
        'db.a.mapReduce("function () {}", r)',
        ">= 3",
        "(" * 5000,
        '"function () {" . ' + "f(" * 5000,
        "",
    ],
    ids=range(10),
)
def test_other_text_is_pasted_as_it_is(pasted):
    assert converted(pasted) is None
