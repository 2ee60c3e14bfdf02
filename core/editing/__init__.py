"""What an edit of a document, or of all matches, writes."""
