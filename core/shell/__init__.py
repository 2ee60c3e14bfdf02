"""A mongo shell over a `Database`.

An input with a top-level `await` runs as an async function whose variables stay global.
"""
