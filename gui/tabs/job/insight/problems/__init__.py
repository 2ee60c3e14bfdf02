"""The Problems list: errors, reducer faults and hints, for every step of a script."""
