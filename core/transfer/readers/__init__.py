"""One reader per file format. Each turns a `Source` into `Record`s."""
