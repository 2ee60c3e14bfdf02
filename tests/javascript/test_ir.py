"""What code becomes in the IR, and that under its guards a term is what QuickJS computes."""

from pathlib import Path

import pytest

from mapfold.core.javascript import builtins
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.ir import evaluator
from mapfold.core.javascript.ir.operations import OBJECT
from mapfold.core.javascript.ir.reading import library, methods
from mapfold.core.javascript.ir.reading.reader import EXACT_ONLY, GuardedTerm, IrReader
from mapfold.core.javascript.ir.refusal import Untranslatable
from mapfold.core.javascript.ir.shapes import Shape, array_of, of_kind
from mapfold.core.javascript.ir.terms import ONE, TRUE, Term, variable
from mapfold.core.javascript.notation import shell_text
from mapfold.core.javascript.runtime.interpreter import Interpreter
from tests.javascript import programs

NUMBER = of_kind("number")
DOCUMENT = Shape(
    OBJECT,
    {
        "n": NUMBER,
        "m": NUMBER,
        "s": of_kind("string"),
        "d": of_kind("date", "undefined"),
        "x": of_kind("number", "string"),
        "o": Shape(OBJECT, {"p": NUMBER}) | of_kind("undefined"),
        "l": array_of(Shape(OBJECT, {"n": NUMBER})),
    },
)
CASES = (Path(__file__).parent / "ir.txt").read_text(encoding="utf-8").strip().split("\n\n")[1:]


def shown(term):
    operands = [shown(each) for each in term.args]
    if term.op in ("const", "var"):
        return term.value[0] if term.op == "var" else shell_text(term.value)
    if term.op == "get":
        return f"{operands[0]}.{term.value}"
    if term.op == "object":
        return "{" + ", ".join(map("{}: {}".format, term.value, operands)) + "}"
    if term.op == "array":
        return f"[{', '.join(operands)}]"
    detail = "|".join(sorted(term.value)) if type(term.value) is frozenset else term.value
    return f"{term.op}({', '.join([*operands, *([str(detail)] if detail else [])])})"


def read(case):
    stage, body = case.split(": ", 1)
    reader = IrReader(Functions(*[f"function (key, values) {{ {body} }}"] * 2))
    try:
        if stage == "map":
            reading = reader.emitted(variable("this", DOCUMENT))
        else:
            reading = reader.result(ONE, variable("values", array_of(DOCUMENT, filled=True)))
    except Untranslatable as error:
        return [f"refused: {error}"]
    guard = reading.exact_guard
    return [f"term:  {shown(reading.value)}"] + [f"guard: {shown(guard)}"] * (guard != TRUE)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.splitlines()[0])
def test_code_becomes_its_term_and_guard(case):
    code, *expected = case.splitlines()
    assert read(code) == expected


def compared(seeds, reached=None):
    interpreter = Interpreter()
    outcomes = [programs.compare(seed, interpreter, reached) for seed in seeds]
    return sum(passed for passed, _ in outcomes), [line for _, lines in outcomes for line in lines]


def test_terms_give_quickjs_answer_wherever_their_guards_pass():
    reached = set()
    passed, wrong = compared(range(500), reached)
    assert not wrong, "\n".join(wrong)
    assert passed > 900
    rarest = {"put_item", "without", "replace_matches", "search", "json", "date_from", "date_start"}
    assert rarest | {"parameter"} <= reached


def test_a_reader_that_wants_only_exact_terms_stops_at_the_first_other():
    functions = Functions("", "function (k, v) {\n print(1);\n do {} while (0); }")
    with pytest.raises(Untranslatable, match="line 2"):
        IrReader(functions, EXACT_ONLY).result(ONE, variable("values", array_of(NUMBER)))


def test_without_their_guards_they_do_not(monkeypatch):
    monkeypatch.setattr(GuardedTerm, "exact_guard", TRUE)
    assert compared(range(60))[1]


@pytest.mark.parametrize(("op", "operands"), [("square", (ONE,)), ("add", (ONE,))])
def test_a_term_needs_a_known_operation_and_its_operands(op, operands):
    with pytest.raises((KeyError, AssertionError)):
        Term(op, operands)


def test_an_operation_is_undefined_on_other_kinds():
    with pytest.raises(evaluator.UndefinedError):
        evaluator.evaluate(Term("add", (ONE, TRUE)), {})


def test_only_known_built_ins_have_terms():
    functions = {*library.FUNCTIONS, *library.OVER_LISTS, *library.IN_JAVASCRIPT}
    assert {name.removeprefix("new ") for name in functions} <= {
        *builtins.FUNCTIONS,
        *builtins.PRINTERS,
    }
    assert {*methods.METHODS, *methods.CHANGING, *methods.OF_MAPS} <= builtins.METHODS.keys()
