"""Symbolic execution: from a function's syntax to terms and guards."""
