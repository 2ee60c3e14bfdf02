"""The sidebar: one tree of the workspace, servers, jobs, folders and history."""
