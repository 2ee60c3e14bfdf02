"""A filter from a form's conditions, and the conditions in a filter."""
