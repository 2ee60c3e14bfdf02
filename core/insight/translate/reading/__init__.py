"""From JavaScript to terms, by running it on variables. Nothing here knows MongoDB."""
