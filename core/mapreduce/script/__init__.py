"""A job as a shell script: the form in which it is saved, opened and pasted."""
