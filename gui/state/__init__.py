"""What a window knows and does, without widgets."""
