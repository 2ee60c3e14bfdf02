"""The one model of a script: its syntax, names, effects and IR, and the runtime that runs it."""
