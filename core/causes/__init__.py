"""Finding odd values in a job's rows, and where each first went wrong."""
