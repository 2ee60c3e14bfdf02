"""Charts of a result. Only plot.py imports pyqtgraph, which is slow to load."""
