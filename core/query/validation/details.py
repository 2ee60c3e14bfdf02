"""Why a document fails a validator, in the form of MongoDB's `errInfo.details`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from bson import Regex

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.context import Context
from mapfold.core.query.filters import Filter
from mapfold.core.query.json_schema.parsing import parse_schema
from mapfold.core.query.language import parse_filter
from mapfold.core.query.operators import holds_operators
from mapfold.core.values.paths import elements_at, reached, split
from mapfold.core.values.types import MISSING, Document, type_name

_NUMBERS = ("decimal", "double", "int", "long")
_BITS = ("$bitsAllSet", "$bitsAllClear", "$bitsAnySet", "$bitsAnyClear")
# Each operator's reason where it does not hold, and where it holds but should not.
_REASONS = {
    "$in": ("no matching value found in array", "matching value found in array"),
    "$nin": ("matching value found in array", "no matching value found in array"),
    "$ne": ("comparison succeeded", "comparison failed"),
    "$type": ("type did not match", "type did match"),
    "$regex": ("regular expression did not match", "regular expression did match"),
    "$mod": (
        "$mod did not evaluate to expected remainder",
        "$mod did evaluate to expected remainder",
    ),
    "$size": ("array length was not equal to given size", "array length was equal to given size"),
    "$all": (
        "array did not contain all specified values",
        "array did contain all specified values",
    ),
    "$elemMatch": (
        "array did not satisfy the child predicate",
        "array did satisfy the child predicate",
    ),
    **dict.fromkeys(
        _BITS, ("bitwise operator failed to match", "bitwise operator matched successfully")
    ),
}
_COMPARISON = ("comparison failed", "comparison succeeded")
_EXPECTED_TYPES = {
    "$regex": ("regex", "string", "symbol"),
    "$mod": _NUMBERS,
    "$size": ("array",),
    "$elemMatch": ("array",),
    **dict.fromkeys(_BITS, ("binData", *_NUMBERS)),
}


def holds(query: Filter, document: Document) -> bool:
    """A document on which an expression fails is invalid."""
    return _outcome(query, document) is True


def _outcome(query: Filter, document: Document) -> bool | Error:
    try:
        return query.matches(document)
    except Error as error:
        if error.code in (ErrorCode.Interrupted, ErrorCode.MaxTimeMSExpired):
            raise
        return error


def details_of(query: Document, document: Document, context: Context) -> Document:
    return _Explanation(document, context).of_query(query)


@dataclass(frozen=True)
class _Explanation:
    """Under `$not` and `$nor` it `is_inverted`: the clauses that hold are those at fault."""

    document: Document
    context: Context
    is_inverted: bool = False

    def of_query(self, query: Document) -> Document:
        clauses = _clauses(query)
        if len(clauses) != 1:
            return self._of_branches("$and", clauses)
        [(name, operand)] = clauses[0].items()
        if name in ("$and", "$or", "$nor"):
            return self._of_branches(name, operand)
        if name == "$jsonSchema":
            return self._of_schema(operand)
        if name == "$expr":
            return self._of_expression(clauses[0])
        return self._of_field(name, operand)

    def _outcome(self, query: Document) -> bool | Error:
        return _outcome(parse_filter(query, self.context), self.document)

    def _inverted(self) -> _Explanation:
        return replace(self, is_inverted=not self.is_inverted)

    def _of_branches(self, name: str, branches: list[Document]) -> Document:
        inner = self._inverted() if name == "$nor" else self
        at_fault = [
            {"index": index, "details": inner.of_query(branch)}
            for index, branch in enumerate(branches)
            if self._outcome(branch) is not (not inner.is_inverted)
        ]
        label = "clausesSatisfied" if inner.is_inverted else "clausesNotSatisfied"
        return {"operatorName": name, label: at_fault}

    def _of_schema(self, spec: Document) -> Document:
        schema = parse_schema(spec, self.context.watch)
        head = {"operatorName": "$jsonSchema", **schema.labels}
        if self.is_inverted:
            return head | {"reason": "schema matched"}
        return head | {"schemaRulesNotSatisfied": schema.failures(self.document)}

    def _of_expression(self, clause: Document) -> Document:
        head = {"operatorName": "$expr", "specifiedAs": clause}
        if isinstance(outcome := self._outcome(clause), Error):
            cause = {name: outcome.reply()[name] for name in ("code", "codeName", "errmsg")}
            return head | {"reason": "failed to evaluate aggregation expression", "details": cause}
        reason = "expression did match" if outcome else "expression did not match"
        return head | {"reason": reason, "expressionResult": outcome}

    def _of_field(self, path: str, condition: Any) -> Document:
        name = "$regex" if type(condition) is Regex else "$eq"
        if holds_operators(condition):
            name = next(each for each in condition if each != "$options")
        if name == "$not":
            return {
                "operatorName": name,
                "details": self._inverted().of_query({path: condition[name]}),
            }
        head = {"operatorName": name, "specifiedAs": {path: condition}}
        values = [each for each in reached(self.document, split(path)) if each is not MISSING]
        if name == "$exists":
            return head | {"reason": "path does exist" if values else "path does not exist"}
        if not values:
            return head | {"reason": "field was missing"}
        if name not in ("$size", "$elemMatch", "$all"):
            values = list(elements_at(self.document, split(path)))
        return head | self._of_values(name, values)

    def _of_values(self, name: str, values: list[Any]) -> Document:
        types = sorted(set(map(type_name, values)))
        considered = _counted("consideredValue", values)
        of_types = _counted("consideredType", types) if types else {}
        if (expected := _EXPECTED_TYPES.get(name)) and set(types).isdisjoint(expected):
            mismatch = {"reason": "type did not match"} | of_types
            return mismatch | _counted("expectedType", expected) | considered
        reason = _REASONS.get(name, _COMPARISON)[self.is_inverted]
        return {"reason": reason} | considered | (of_types if name == "$type" else {})


def _clauses(query: Document) -> list[Document]:
    """A query as those that it implicitly joins, each with one operator."""
    clauses = []
    for name, condition in query.items():
        if name == "$comment":
            continue
        if name.startswith("$") or not holds_operators(condition):
            clauses.append({name: condition})
            continue
        pattern = {key: each for key, each in condition.items() if key in ("$regex", "$options")}
        clauses += [{name: pattern}] if pattern else []
        clauses += [{name: {key: each}} for key, each in condition.items() if key not in pattern]
    return clauses


def _counted(label: str, items: Sequence[Any]) -> Document:
    return {label: items[0]} if len(items) == 1 else {f"{label}s": list(items)}
