"""Connections to MongoDB servers: their state, their dialogs and the marks that they leave."""
