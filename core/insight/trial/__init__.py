"""Trying a job's functions a step at a time, for preview, trace, hints and check.

A `TrialClient` talks to a `TrialWorker`, which runs resources/js/trial/driver.js with a file of
observers. A run and a trial share engine/stages.js (how a function is called) and engine/values.js
(how keys are compared and values copied).
"""
