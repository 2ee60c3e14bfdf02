"""The pane that explains a job: preview, trace, check, hints and translation."""
