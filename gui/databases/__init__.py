"""Creating, inspecting and dropping whole databases."""
