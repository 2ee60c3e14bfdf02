"""From terms to MongoDB's expressions and stages. Importing this package declares the operators."""

from mapfold.core.insight.translate.writing import containers, logic, numbers, text

__all__ = ["containers", "logic", "numbers", "text"]
