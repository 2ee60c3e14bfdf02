"""The intermediate representation: what a function computes, as terms, and the guards on that."""
