"""Changing a document: by operators, by a replacement or by a pipeline."""
