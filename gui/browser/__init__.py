"""The side panel that lists collections and jobs."""
