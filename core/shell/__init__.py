"""A mongo shell over a `Database`."""
