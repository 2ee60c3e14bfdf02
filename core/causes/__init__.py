"""Finding odd values in a job's rows, and where each first went wrong.

The job first runs untracked, for the keys that may hold an odd value. Reduce and finalize then run
tracked for those keys, and so does map for the documents that their origins lead to. A job that
keeps state is tracked from its start. Ordinary numbers have no origin, so arithmetic calls no hook.
"""
