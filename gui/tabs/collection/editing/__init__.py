"""Changing a collection's documents, one at a time or all that match."""
