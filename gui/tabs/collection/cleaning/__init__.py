"""The dialogs that clean a column, and their entries in its menu."""
