"""MongoDB's query language, evaluated over stored documents."""
