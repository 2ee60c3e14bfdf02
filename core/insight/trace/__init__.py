"""From a result row back to the documents that fed it."""
