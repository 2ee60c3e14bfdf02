"""A collection's indexes: what there is, a new one from a form, and the one that a query lacks."""
