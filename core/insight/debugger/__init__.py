"""The debugger, without widgets: search the input for calls, record one, and step through it.

QuickJS has no debugging hooks, so the job is rewritten. A `Listing` numbers the points at which a
call can stop, and `probes` puts calls of resources/js/trial/debugger there: at breakpoints for a
`search`, and at every point for a `Recording` or a `profile`.

A recording keeps one call's whole path, but variables only for as many moments as were quick to
take. Other variables, watches and conditions come from a `Replay` in a fresh context, where chance
and the clock repeat. No function's body is put in a `try`, which would change the scope of its
declarations, so returns and `finally` blocks report to keep the call stack right.
"""
