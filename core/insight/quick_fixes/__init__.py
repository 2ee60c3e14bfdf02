"""Quick fixes: the rules that propose them, and their form as a change of a script."""
