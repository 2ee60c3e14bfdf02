"""What a chart of some rows shows, apart from how it is drawn."""
