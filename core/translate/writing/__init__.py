"""From terms to MongoDB's expressions and stages. Importing this package declares the operators."""

from mapfold.core.translate.writing import (
    containers,
    dates,
    json_text,
    lists,
    logic,
    numbers,
    operators,
    patterns,
    text,
)

__all__ = [
    "containers",
    "dates",
    "json_text",
    "lists",
    "logic",
    "numbers",
    "operators",
    "patterns",
    "text",
]
