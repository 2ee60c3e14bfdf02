"""Running a job for the window and the command line, with its guards and its history.

`evaluation` finds a script's steps as a run does, but over a `Database` that lets only known reads
through. A pipeline's or a query's cursor may send its command lines after the call, among other
reads. So the call is marked in the text that runs, and the shell passes that mark on.
"""
