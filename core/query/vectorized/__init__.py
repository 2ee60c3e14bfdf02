"""Filters, sorts and expressions on typed columns. It imports NumPy, so callers import it late.

The row evaluators stay the definition. They are called once for each class of values that they
cannot tell apart, and only arithmetic, comparison and a few accumulators are also done on arrays.
Any error here sends the whole command back to them, so they give every error too.
"""
