"""Origin tracking: a job's code, rewritten so that each value travels with a record of its origin.

That record is the value's *trail*. The rewritten code calls resources/js/trial/causes/hooks.js.
"""
