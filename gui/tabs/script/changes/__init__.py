"""The rows that differ between two runs of a job."""
