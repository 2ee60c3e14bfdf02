"""Running a job for the window and the command line, with its guards and its history."""
