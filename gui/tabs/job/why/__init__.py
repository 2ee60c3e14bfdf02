"""Why?: the odd values in a job's rows, and the way from each to its cause."""
