"""Work on typed columns. Importing any of its modules but `policy` imports NumPy."""
