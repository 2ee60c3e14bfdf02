"""Finding the faults that make a job's rows depend on how a server runs it."""
