"""Each package manager's settings, and the look-ups that follow them."""
