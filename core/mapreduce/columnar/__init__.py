"""The IR's back end for typed columns: it maps and folds, and QuickJS does the rest.

All modules but `planning`, `outlines` and `making` import NumPy, so they are imported late.

One worker evaluates map a frame at a time, and merges each key's values. Kernels do the common
operations, and the IR's evaluator does the rest, once for each distinct operand. A document that
fails a guard goes to QuickJS in its place, and a sample of the others must emit the same there. If
one frame holds an unsorted input and no document fails, the groups go straight to reduce. Otherwise
the merged values pass through `emit`.
"""
