"""A saved connection in use: its current login, its collections and what was written."""
