"""Whether a script's text is a job, a pipeline or a saved query."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Literal

from mapfold.core.javascript.script.outline import Outline
from mapfold.core.javascript.script.query_calls import verb_of

ScriptKind = Literal["job", "pipeline", "query"]

_CALL = re.compile(r"\b(aggregate|find)\s*[(:]")


def kind_shown(outline: Outline) -> ScriptKind | None:
    """None if the text has none of the three calls."""
    if call := outline.query_call:
        return "query" if verb_of(call) == "find" else "pipeline"
    return "job" if outline.calls else None


@lru_cache(maxsize=1024)
def kind_of(text: str) -> ScriptKind:
    """A half-typed text goes by the words that it has, and one that tells nothing is a job."""
    if not (verbs := _CALL.findall(text)):
        return "job"
    if not (outline := Outline(text)).is_broken:
        return kind_shown(outline) or "job"
    if "mapreduce" in text.lower():
        return "job"
    return "pipeline" if "aggregate" in verbs else "query"
