"""The tab that edits and runs a job."""
