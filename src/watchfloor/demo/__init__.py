"""A simulated team that writes the real formats into a temporary folder."""
