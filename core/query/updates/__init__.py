"""Changing a document: by operators, by a replacement or by a pipeline.

An update made of operators decodes only the top-level fields that it names, and visits only their
indexes. Over many documents, `FieldwiseUpdate` works out each field's edit once for each distinct
value.
"""
