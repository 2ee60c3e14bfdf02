"""The one model of a script: its syntax, names, effects and IR, and the runtime that runs it.

Whatever asks about a job's code asks `program_of`, which parses it once with tree-sitter. Whatever
changes code calls `rewrite`, which keeps a source map. `effects` is a points-to analysis, which
covers any code. `ir` comes from symbolic execution, which refuses what it cannot follow.
"""
