"""The plan behind a query or a run, in plain words."""
