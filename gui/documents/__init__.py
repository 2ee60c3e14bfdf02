"""The one view of documents, for collections and results alike."""
