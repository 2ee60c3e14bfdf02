"""The tab of a pipeline or a saved query."""
