"""A compiler from a job's JavaScript to an aggregation pipeline."""
