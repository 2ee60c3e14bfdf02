"""From terms to MongoDB's expressions and stages. Importing this package declares the operators."""

from mapfold.core.translate.writing import containers, lists, logic, numbers, patterns, text

__all__ = ["containers", "lists", "logic", "numbers", "patterns", "text"]
