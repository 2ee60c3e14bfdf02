"""The languages in which a pipeline or a query can be written out, to paste elsewhere."""

from __future__ import annotations

from collections.abc import Callable

from mapfold.core.translate.languages.csharp import as_csharp
from mapfold.core.translate.languages.java import as_java
from mapfold.core.translate.languages.node import as_node
from mapfold.core.translate.languages.php import as_php
from mapfold.core.translate.languages.python import as_python
from mapfold.core.translate.languages.request import DriverCall
from mapfold.core.translate.languages.shell import as_json, as_shell
from mapfold.core.values.types import Document

LANGUAGES: dict[str, Callable[[DriverCall], str]] = {
    "shell": as_shell,
    "python": as_python,
    "node": as_node,
    "java": as_java,
    "csharp": as_csharp,
    "php": as_php,
    "json": as_json,
}


def as_code(command: Document, language: str) -> str:
    """For an `aggregate` or a `find`. An option that the language's code cannot hold is refused."""
    return LANGUAGES[language](DriverCall.of(command))
