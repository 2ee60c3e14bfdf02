"""`$setWindowFields` and its window operators."""
