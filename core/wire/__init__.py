"""MongoDB's wire protocol over a `Database`."""
