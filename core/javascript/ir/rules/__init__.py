"""Making terms, by way of the passes that simplify them and keep their value."""
