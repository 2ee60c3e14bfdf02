"""Pipeline stages on typed columns. It imports NumPy, so `parsing` imports it late."""
