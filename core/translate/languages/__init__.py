"""A pipeline or a query as code to paste into a program. `../texts.py` lists the languages."""
