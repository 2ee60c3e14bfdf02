"""MongoDB's query language, evaluated over stored documents.

Results keep natural order, so a range of an index is read whole and sorted by number. A limit
spares that where the index is known to be in natural order, or where the first documents hold
enough matches. Python has the last word on a match, unless an index's bounds are exact.

A write to many documents goes block by block. Bulk paths hold parallel lists and plain tuples,
because an object for each document sets off full garbage collections.
"""
