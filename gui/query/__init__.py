"""The query box, and the builder that writes it by point and click."""
