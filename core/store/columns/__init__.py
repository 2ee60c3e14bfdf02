"""Typed columns: one path's values in a segment of documents, cached in the workspace.

All modules but `cache` import NumPy, so code that every command needs imports them late.
"""
