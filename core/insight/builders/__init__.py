"""Filters and jobs from choices in a form, without the form."""
