"""The debugger in a job's tab: breakpoints, the Debug page, and line counts."""
