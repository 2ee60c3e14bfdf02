"""Understanding data and jobs. Everything here works through a `Database`."""
