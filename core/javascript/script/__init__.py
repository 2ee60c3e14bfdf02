"""A job script as text: its steps, functions and parameters, and the smallest edits of them."""
