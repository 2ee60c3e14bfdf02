"""Work on typed columns. Importing any of its modules but `policy` imports NumPy.

To sort, a rough integer key picks the next run of rows, which is then sorted exactly and stably.
Decimals and longs past 2**53 count as their nearest doubles, here and in filters, and are told
apart only where those tie.
"""
