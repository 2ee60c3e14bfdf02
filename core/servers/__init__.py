"""A saved connection in use: its current login, and what was written through it."""
