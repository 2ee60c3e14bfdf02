"""What a job makes of one document or key, while it is being typed."""
