"""A summary written as a map/reduce job."""
