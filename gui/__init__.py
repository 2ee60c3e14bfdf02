"""The window. It reaches data only through `Workspace` and `Database.command`."""
