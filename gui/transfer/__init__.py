"""Data into the workspace, and out of it."""
