"""The intermediate representation: what a function computes, as terms, and the guards on that.

`operations` is the closed table of operations. `evaluator` defines their meaning, and a property
test compares it with QuickJS.
"""
