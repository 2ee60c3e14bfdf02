"""Jobs on a server's data: run by the server, or streamed through mapfold's engine."""
