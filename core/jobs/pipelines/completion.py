"""The names that fit at a place in a pipeline or a query: stages, operators and fields."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from mapfold.core.javascript.input_text import skeleton
from mapfold.core.javascript.notation import shell_text
from mapfold.core.jobs.pipelines.templates import TEMPLATES
from mapfold.core.query import language, operators
from mapfold.core.query.expressions.parsing import OPERATORS
from mapfold.core.query.pipeline.parsing import ACCUMULATORS, STAGES
from mapfold.core.query.pipeline.windows.operator import WINDOW_OPERATORS

_TYPED = re.compile(r"""(?P<quote>["']?)(?P<word>[\w$.]*)\Z""")
_KEY = re.compile(r"""(?:["']?([\w$.]+)["']?\s*:|\.(find|sort|aggregate))\s*\Z""")
_CLOSERS = {")": "(", "]": "[", "}": "{"}
_FILTERS = {"$match", "find", "filter", "restrictSearchWithMatch"}
_KEYED_BY_FIELDS = {*_FILTERS, "$project", "$set", "$addFields", "$sort", "sort", "sortBy"}
_NAMING_FIELDS = {"$unset", "localField"}
_VARIABLES = ("$$ROOT", "$$NOW", "$$REMOVE", "$$this", "$$value")
_LOOK_BACK = 200


class Name(NamedTuple):
    """`text` replaces the `typed` characters before the cursor. `about` says what it is."""

    name: str
    about: str
    typed: str
    text: str


class _Bracket(NamedTuple):
    """One that is still open, with the field or the method that it belongs to."""

    sign: str
    key: str


def names_at(
    before: str, fields: Mapping[str, Sequence[str]], *, asked: bool = False
) -> list[Name] | None:
    """For a cursor after `before`. None where the script's own names are what fits."""
    found = _TYPED.search(before[-_LOOK_BACK:])
    assert found  # It can match nothing, at the end.
    quote, word = found["quote"], found["word"]
    code = before.removesuffix(quote + word)
    bare = skeleton(code + ";")
    if not bare.endswith(";"):  # The cursor is in a comment, or further into a string.
        return None
    brackets, last = _open_brackets(code, bare[:-1]), bare[:-1].rstrip()[-1:]
    if not brackets or not (word or asked) or last not in "{,:[":
        return None
    keys = [each.key for each in brackets]
    types = {path: ", ".join(kinds) for path, kinds in fields.items()}
    if brackets[-1].sign == "{" and last in "{,":
        names = _operators(brackets) if word[:1] in ("$", "") else {}
        if not word.startswith("$") and _KEYED_BY_FIELDS.intersection(keys[-2:] or keys):
            names = types | names
        spelled = {name: name if quote else _as_key(name) for name in names}
    elif word.startswith("$") or (not word and _key_before(code) not in _NAMING_FIELDS):
        names = {f"${path}": kinds for path, kinds in types.items()}
        names |= dict.fromkeys(_VARIABLES, "variable")
        spelled = {name: name if quote else shell_text(name) for name in names}
    elif quote and _NAMING_FIELDS.intersection([_key_before(code), keys[-1]]):
        names, spelled = types, {path: path for path in types}
    else:
        return None
    fitting = [name for name in names if name.lower().startswith(word.lower())]
    if quote and word in names and not asked:
        return []
    return [Name(name, names[name], word, spelled[name]) for name in fitting] or None


def _open_brackets(code: str, bare: str) -> list[_Bracket]:
    starts: list[int] = []
    for sign in re.finditer(r"[][(){}]", bare):
        if sign[0] not in _CLOSERS:
            starts.append(sign.start())
        elif starts:
            starts.pop()
    return [_Bracket(bare[at], _key_before(code[max(at - _LOOK_BACK, 0) : at])) for at in starts]


def _key_before(code: str) -> str:
    found = _KEY.search(code[-_LOOK_BACK:])
    return (found[1] or found[2]) if found else ""


def _operators(brackets: list[_Bracket]) -> dict[str, str]:
    keys = [each.key for each in brackets]
    # A pipeline within a stage starts afresh.
    starts = [at for at, key in enumerate(keys) if key in ("pipeline", "whenMatched")]
    starts += [at + 1 for at, key in enumerate(keys) if key == "$facet"]
    keys = [key for key in keys[max(starts, default=-1) + 1 :] if key not in ("", "aggregate")]
    if not keys:
        purposes = {name: template.purpose for name, template in TEMPLATES.items()}
        return purposes | {name: "stage" for name in sorted(STAGES) if name not in purposes}
    if keys[0] in _FILTERS and "$expr" not in keys:
        known = operators.OPERATORS | language.FIELD_OPERATORS | language.DOCUMENT_OPERATORS
        return _described(known, "query operator")
    if keys[:2] == ["$setWindowFields", "output"] and len(keys) == 3:
        return _described(WINDOW_OPERATORS, "window operator")
    is_output = keys[0].startswith("$bucket") and keys[1:-1] == ["output"]
    if is_output or (keys[:-1] == ["$group"] and keys[-1] != "_id"):
        return _described(ACCUMULATORS, "accumulator")
    return _described(OPERATORS, "expression")


def _described(names: Iterable[str], about: str) -> dict[str, str]:
    return dict.fromkeys(sorted(names), about)


def _as_key(name: str) -> str:
    return shell_text({name: 0}).removeprefix("{").removesuffix("0}")
