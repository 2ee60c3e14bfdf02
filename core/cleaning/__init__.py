"""Cleaning a column's values, and removing duplicates: first planned, then written."""
