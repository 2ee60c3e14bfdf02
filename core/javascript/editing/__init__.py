"""What an editor asks about a script, which may be half typed. Offsets count characters."""
