"""Typed columns: one path's values in a segment of documents, cached in the workspace.

All modules but `cache` import NumPy, so code that every command needs imports them late.

QuickJS still gets the JSON columns, which load in a tenth of the time that it takes to write dates,
objects and arrays as text again.

In the table `typed_column`, `path` is a JSON array of names. A column has a row for each number in
its segment, up to the last in use when it was made. The column `[]` tells which numbers have a
document, and the one whose name is two NULs has each document's names in order. The checksum covers
the place and the `data`, which has these parts, in little-endian order:

- Sizes, as four int64: rows, entries, bytes of text, and whether there are items.
- A double for each entry.
- For each row, its entry's position, in the least of 1, 2 or 4 bytes that can count the entries.
- A `Kind` byte for each entry.
- Each entry's text in UTF-8, and a NUL. Unless all are empty, int32 offsets follow.
- If there are items: int32 offsets for the entries, and a column of the arrays' elements.

The row with the empty `path` is the segment's record, a JSON array: the most rows that any of its
columns has, then the positions of the documents that have changed. Once more than about one in 128
has changed, the write deletes the segment's rows.
"""
