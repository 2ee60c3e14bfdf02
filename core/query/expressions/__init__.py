"""Aggregation expressions, compiled to closures. `parsing` is the way in."""
