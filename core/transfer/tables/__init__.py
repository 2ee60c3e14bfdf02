"""Between cells and documents, for CSV and workbooks alike: headers, types and nesting."""
