"""Origin tracking: a job's code, rewritten so that each value travels with a record of its origin.

A shadow variable holds that record. The rewritten code calls resources/js/trial/causes/hooks.js.
"""
