"""Aggregation pipelines: their stages and accumulators."""
