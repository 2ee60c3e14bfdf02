"""A collection's fields, their types and the spread of their values."""
