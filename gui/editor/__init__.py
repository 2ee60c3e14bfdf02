"""The JavaScript editor."""
