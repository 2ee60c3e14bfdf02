"""The pool of worker processes, which Stop can always end."""
