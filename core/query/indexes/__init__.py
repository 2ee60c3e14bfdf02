"""Indexes: their keys, their upkeep, and choosing one for a query."""
