"""Trying a job's functions a step at a time, for previews, traces and hints."""
