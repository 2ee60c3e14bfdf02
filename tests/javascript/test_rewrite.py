import random

from mapfold.core.javascript.rewrite import Edit, rewrite, wrap
from mapfold.core.javascript.syntax import descendants, parse, text_of

SOURCE = "var é = f(a, [b, g('ü')]) + function () { return h(c); };"


def test_wraps_nest_and_the_first_is_the_outer():
    [call, name] = [node for node in descendants(parse("f()")) if text_of(node) in ("f()", "f")][
        -2:
    ]
    edits = [*wrap(name, "<", ">"), *wrap(call, "[", "]"), *wrap(call, "{", "}")]
    assert rewrite("f()", edits).code == "[{<f>()}]"


def test_a_replacement_leaves_the_rest():
    assert rewrite("let é = 1", [Edit(0, 3, "var")]).code == "var é = 1"


def test_any_node_leads_back_to_its_text():
    nodes = [node for node in descendants(parse(SOURCE)) if node.type == "call_expression"]
    for seed in range(20):
        chosen = random.Random(seed).sample(nodes, 2)
        rewritten = rewrite(SOURCE, [edit for node in chosen for edit in wrap(node, "w(", ")")])
        [function] = [n for n in descendants(parse(rewritten.code)) if "function_" in n.type]
        assert rewritten.original_of(text_of(function)) == "function () { return h(c); }"
    assert rewritten.original_of("absent") is None
