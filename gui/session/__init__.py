"""Drafts of tabs, recent workspaces and the command palette."""
