"""The tab that queries a collection."""
