"""Likely mistakes in a job, which are kept apart from the faults that a check proves."""
