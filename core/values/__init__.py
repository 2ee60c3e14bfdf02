"""BSON values in Python: their types, order, paths and text forms."""
