"""Comparing two results by key, and running a script for that without its writes taking effect."""
