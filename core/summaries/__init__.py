"""Questions asked by point and click, as plain data that compiles to one pipeline."""
