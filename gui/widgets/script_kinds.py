"""The icon of each kind of script."""

SCRIPT_ICONS = {"job": "code-braces", "pipeline": "pipe", "query": "magnify"}
