"""A collection's validator, as writes apply it."""

from __future__ import annotations

from msgspec import Struct

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.query.context import Context
from mapfold.core.query.filters import Filter
from mapfold.core.query.language import parse_filter, uses
from mapfold.core.query.validation.details import details_of, holds
from mapfold.core.rejections import explained
from mapfold.core.store.collection import Collection
from mapfold.core.values.stored import decode
from mapfold.core.values.types import Document


class Validator(Struct, frozen=True):
    """If it `is_moderate`, a document that is invalid already may change freely."""

    query: Document
    filter: Filter
    context: Context
    is_moderate: bool

    @classmethod
    def of(cls, collection: Collection, context: Context) -> Validator | None:
        """None where this command's writes to the collection cannot be refused."""
        if context.bypasses_validation or not (options := collection.options).get("validator"):
            return None
        level = options.get("validationLevel")
        if level == "off" or options.get("validationAction") == "warn":
            return None
        query, own = options["validator"], context.fresh()
        return cls(query, parse_filter(query, own), own, level == "moderate")

    def refusal(self, body: str, old_body: str | None = None) -> Error | None:
        """Why this stored text cannot be written, in place of `old_body` if there is one."""
        self.context.watch.check()
        if holds(self.filter, document := decode(body)):
            return None
        if self.is_moderate and old_body and not holds(self.filter, decode(old_body)):
            return None
        details = details_of(self.query, document, self.context)
        code = ErrorCode.DocumentValidationFailure
        fault = {"errInfo": {"failingDocumentId": document["_id"], "details": details}}
        return Error(code, explained("Document failed validation", {"code": code, **fault}), fault)


def check_validator(query: Document, context: Context) -> None:
    """Raise `Error` for a query that cannot be a validator."""
    parse_filter(query, own := context.fresh())
    if own.functions.bound:
        code = ErrorCode.BadValue if uses(query, "$where") else 4660800
        raise Error(code, "a validator cannot run JavaScript, as $where and $function do")
