"""The pages that show and change a validator, or the source and pipeline of a view."""
