"""Command documents, carried out on a workspace."""
