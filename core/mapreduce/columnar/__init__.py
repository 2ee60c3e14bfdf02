"""The IR's back end for typed columns: it maps and folds, and QuickJS does the rest.

All modules but `planning`, `outlines` and `making` import NumPy, so they are imported late.
"""
