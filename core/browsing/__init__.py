"""Reading documents for a view: their sources, pages and cells."""
