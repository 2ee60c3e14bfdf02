"""Command documents, carried out on a workspace.

A write command is one transaction. Its statements share a savepoint in growing groups, and a group
that fails is run again one by one.

A `find` with `$stored: true` gives batches of stored text, which an export or a trial need not
decode. Its projection then only says which top-level fields must be there.
"""
