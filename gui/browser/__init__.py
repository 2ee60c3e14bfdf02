"""The side panel that lists collections, jobs and history."""
