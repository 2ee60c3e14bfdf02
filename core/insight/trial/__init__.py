"""Trying a job's functions a step at a time, for preview, trace, hints and check."""
