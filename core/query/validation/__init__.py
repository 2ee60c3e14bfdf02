"""Validators: the queries that a collection's documents must match."""
