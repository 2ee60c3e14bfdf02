"""Summarise: questions about a collection by point and click, with a live answer."""
