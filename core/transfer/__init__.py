"""Files into collections and documents into files: one reader and one writer per format."""
