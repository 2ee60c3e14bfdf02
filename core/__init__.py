"""Everything but the window. Nothing here imports Qt."""
