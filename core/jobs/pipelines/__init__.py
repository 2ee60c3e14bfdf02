"""Scripts that are pipelines or saved queries."""
