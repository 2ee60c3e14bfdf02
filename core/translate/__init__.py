"""A compiler from a job's JavaScript to an aggregation pipeline.

It may loosen a term to get a plainer pipeline, since that pipeline's rows are then compared with
the job's.
"""
