"""Searching and replacing in text, as expressions."""

from __future__ import annotations

import re
from typing import Any

from mapfold.core.javascript.ir.refusal import NoRuleError
from mapfold.core.javascript.ir.terms import Term
from mapfold.core.translate.writing.text import TO_THE_END, literal
from mapfold.core.translate.writing.writer import (
    ExpressionWriter,
    choice,
    let,
    mapped,
    reduced,
    writes,
)

_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\u\{([0-9a-fA-F]+)\}|\\(.)")


def pattern_of(regex: Term) -> tuple[str, str]:
    """In PCRE's spelling, with the options that it shares with JavaScript."""
    source, flags = regex.value
    if "y" in flags:
        raise NoRuleError("a sticky regular expression has no translation")

    def respelled(found: re.Match[str]) -> str:
        if found[3]:
            return "/" if found[3] == "/" else found[0]
        code = min(int(found[1] or found[2], 16), 0x10FFFF)
        if 0xD800 <= code < 0xE000:
            raise NoRuleError("half a character in a regular expression has no translation")
        return f"\\x{code:02x}" if code < 0x100 else chr(code)

    return _ESCAPE.sub(respelled, source), "".join(flag for flag in "ims" if flag in flags)


def _search(w: ExpressionWriter, name: str, text: Any, regex: Term) -> Any:
    source, options = pattern_of(regex)
    if re.search(r"\\[sS]", source):
        w.assume(r"In a pipeline, \s matches only ASCII's white space.")
    return {
        name: {"input": text, "regex": literal(source), **({"options": options} if options else {})}
    }


@writes("test")
def _test(w: ExpressionWriter, term: Term) -> Any:
    return _search(w, "$regexMatch", w(term[0]), term[1])


@writes("matches")
def _matches(w: ExpressionWriter, term: Term) -> Any:
    return mapped(_search(w, "$regexFindAll", w(term[0]), term[1]), "$$this.match")


@writes("match")
def _match(w: ExpressionWriter, term: Term) -> Any:
    groups = {"$concatArrays": [["$$found.match"], "$$found.captures"]}  # Null without a match.
    return let({"found": _search(w, "$regexFind", w(term[0]), term[1])}, groups)


def group_of(w: ExpressionWriter, match: Term, number: int) -> Any:
    """What one group of a `match` captured, where 0 is the whole."""
    found = _search(w, "$regexFind", w(match[0]), match[1])
    part = {"$getField": {"field": "captures" if number else "match", "input": found}}
    return {"$arrayElemAt": [part, number - 1]} if number else part


@writes("pieces")
def _pieces(w: ExpressionWriter, term: Term) -> Any:
    after = {"$add": ["$$this.idx", {"$strLenCP": "$$this.match"}]}
    starts = {"$concatArrays": [[0], mapped("$$gaps", after)]}
    ends = {"$concatArrays": ["$$gaps.idx", [{"$strLenCP": "$$uncut"}]]}
    length = {"$subtract": [{"$last": "$$this"}, {"$first": "$$this"}]}
    piece = {"$substrCP": ["$$uncut", {"$first": "$$this"}, length]}
    pieces = mapped({"$zip": {"inputs": [starts, ends]}}, piece)
    text = w(term[0])
    return let(
        {"uncut": text}, let({"gaps": _search(w, "$regexFindAll", "$$uncut", term[1])}, pieces)
    )


@writes("search")
def _position(w: ExpressionWriter, term: Term) -> Any:
    found = _search(w, "$regexFind", w(term[0]), term[1])
    return {"$ifNull": [{"$getField": {"field": "idx", "input": found}}, -1]}


@writes("replace")
def _replace(w: ExpressionWriter, term: Term) -> Any:
    text, old, new = w.each(term)
    name = "$replaceAll" if term.value else "$replaceOne"
    return {name: {"input": text, "find": old, "replacement": new}}


@writes("replace_matches")
def _replace_matches(w: ExpressionWriter, term: Term) -> Any:
    text, found, regex, new = term.args

    def spliced(whole: Any, match: str) -> Any:
        end = {"$add": [f"{match}.idx", {"$strLenCP": f"{match}.match"}]}
        before, after = [whole, 0, f"{match}.idx"], [whole, end, TO_THE_END]
        middle = w.knowing(found, match).whole(new)
        pieces = middle.get("$concat", [middle]) if type(middle) is dict else [middle]
        return {"$concat": [{"$substrCP": before}, *filter(None, pieces), {"$substrCP": after}]}

    def everywhere(whole: Any) -> Any:
        # From the last match to the first, so that each one's position still holds.
        matches = {"$reverseArray": _search(w, "$regexFindAll", whole, regex)}
        step = spliced("$$value", "$$this")
        return reduced(matches, whole, step)

    def first(whole: Any) -> Any:
        _, name = w.naming(found, "found")
        body = choice(f"$${name}", spliced(whole, f"$${name}"), whole)
        return let({name: _search(w, "$regexFind", whole, regex)}, body)

    return w.once(text, everywhere if "g" in regex.value[1] else first, "original")
