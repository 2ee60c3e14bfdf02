"""What the tabs of jobs, pipelines and saved queries share."""
