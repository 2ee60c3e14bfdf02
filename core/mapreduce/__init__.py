"""Jobs: their script form, planning, running and output.

Each worker maps a contiguous share of the blocks. Unless there is a query or a sort, Python touches
no single document. For a sort or a limit, one worker first ranks the documents, and a key's values
are ordered by rank before reduce. `emit` folds values, or packs them as flat lists of tokens; the
plain plan copies them. A server's documents are streamed to one worker.

A run starts again on a simpler plan if the workers saw different versions of the collection (they
cannot share an SQLite snapshot), or if one meets a value that does not fold, ahead of values that
another folds.

A worker hands its groups to the `Shuffle` at the end, and whenever they grow too large. A lone
worker whose groups all fit reduces them itself. Otherwise ranges of keys are shared out, or all go
to the first worker if reduce or finalize may keep state.
"""
