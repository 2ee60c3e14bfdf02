"""The Console panel: a mongo shell under the tabs."""
