"""The simplifications of terms. Importing this package declares them."""

from mapfold.core.insight.translate.rules import lists, logic, objects, scalars

__all__ = ["lists", "logic", "objects", "scalars"]
