"""Pipeline stages on typed columns. It imports NumPy, so `parsing` imports it late.

For `$group`, `$bucket` and `$count`, each segment is summed up alone and the parts merge, with no
rounding until the end. Each facet after a `$match` reads the collection for itself. For a late
`$match`, or a `$sort` and `$limit`, the columns pick the few documents that matter, and the
ordinary stages run on those.
"""
