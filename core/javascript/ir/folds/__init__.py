"""Proving that reduce is a fold, from the shape of its term."""
