"""The dialogs, menus and marks of connections to MongoDB servers."""
