"""Which fields of a document are returned, by `find` and by `$project` alike."""
