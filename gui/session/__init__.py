"""What outlasts a tab or a window, and the ways to get around in them."""
