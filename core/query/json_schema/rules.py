"""A compiled schema, and the table of the keywords that it is made of."""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import Any

from msgspec import Struct

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.javascript.notation import brief
from mapfold.core.query import patterns
from mapfold.core.query.filters import Test
from mapfold.core.values.types import INT64, Document, whole
from mapfold.core.watch import Watch

# None for a value that passes, and otherwise what MongoDB's `errInfo` says of it.
Rule = Callable[[Any], Document | None]


class CompiledSchema(Struct, frozen=True):
    """Each keyword's rule, with the types that it concerns. `labels` are title and description."""

    rules: list[tuple[str, Container[type] | None, Rule]]
    labels: Document

    def failures(self, value: Any) -> list[Document]:
        kind = type(value)
        return [
            {"operatorName": name, **failure}
            for name, types, rule in self.rules
            if (types is None or kind in types) and (failure := rule(value))
        ]


class Keyword(Struct, frozen=True):
    """One keyword of the schema `spec`, while that is compiled."""

    name: str
    spec: Document
    compile: Callable[[Any, Watch], CompiledSchema]
    watch: Watch

    @property
    def operand(self) -> Any:
        return self.spec[self.name]

    def typed(self, wanted: str, *types: type) -> Any:
        if type(self.operand) not in types:
            raise self.wrong(wanted, ErrorCode.TypeMismatch)
        return self.operand

    def count(self) -> int:
        number = whole(self.operand)
        if number is None or number < 0 or number not in INT64:
            raise self.wrong("a whole number of 0 or more")
        return number

    def schema(self, spec: Any) -> CompiledSchema:
        if type(spec) is not dict:
            raise self.wrong("made of schemas, which are documents", ErrorCode.TypeMismatch)
        return self.compile(spec, self.watch)

    def search(self, source: str) -> Test:
        pattern = patterns.compiled(source, "")

        def occurs(text: str) -> bool:
            self.watch.check()
            return patterns.occurs(pattern, text)

        return occurs

    def wrong(self, wanted: str, code: int = ErrorCode.FailedToParse) -> Error:
        return Error(code, f"$jsonSchema: {self.name} must be {wanted}, not {brief(self.operand)}")

    def failure(self, **facts: Any) -> Document:
        return {"specifiedAs": {self.name: self.operand}, **facts}

    def requiring(self, test: Test, reason: str) -> Rule:
        return lambda value: (
            None if test(value) else self.failure(reason=reason, consideredValue=value)
        )


Build = Callable[[Keyword], Rule]
KEYWORDS: dict[str, tuple[Container[type] | None, Build]] = {}


def keyword(*names: str, of: Container[type] | None = None) -> Callable[[Build], Build]:
    """Register keywords that concern values `of` these types, and let any other pass."""

    def register(build: Build) -> Build:
        KEYWORDS.update(dict.fromkeys(names, (of, build)))
        return build

    return register
