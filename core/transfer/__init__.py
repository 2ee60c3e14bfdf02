"""Files into collections and documents into files: one reader and one writer per format.

An import lists its files with `take_inventory`, and `Staging` fills a hidden collection that is
published at the end. Large JSON and BSON files are cut into pieces, which workers encode. A cut in
JSON is a guess: from the first piece that is not whole documents, the scanner goes on alone, and it
gives every error.

An export takes rows in batches, and the format's `encode` makes a piece of each: here at first, and
in the workers once the export has proved long. A table's pieces wait in a temporary file until
every column is known. `dumping` fills a draft folder and renames it.
"""
