"""Making terms, by way of the rules that simplify them and keep their value.

Importing this package declares the rules, which are tried in the order of these modules. They run
on every new term, since reading on depends on what has become constant.
"""

from mapfold.core.javascript.ir.rules import lists, logic, objects, scalars

__all__ = ["lists", "logic", "objects", "scalars"]
