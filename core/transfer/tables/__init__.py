"""Between cells and documents, for CSV and workbooks alike: headers, types and nesting.

A table takes two passes, for the columns' types and then for the values, and each different cell is
converted once. A CSV file is parsed only once: its columns wait in a temporary file, if there is
room, and workers convert them if the file is large.
"""
