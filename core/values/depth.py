"""The refusal of whatever nests too deeply to be worked on."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.types import MAX_DEPTH

TOO_DEEP = f"a document may nest at most {MAX_DEPTH} levels deep"


@contextmanager
def refusing_depth() -> Iterator[None]:
    """Raise `Error` for a `RecursionError`. It can decorate a function too.

    Parts that are each within their limit can add up: a pipeline's stages may wrap a value again
    and again, and a filter's levels come on top of a document's.
    """
    try:
        yield
    except RecursionError:
        raise Error(ErrorCode.Overflow, "this is nested too deeply") from None
