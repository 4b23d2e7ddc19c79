"""A simulated team that writes the agents' real formats into a temporary folder. The tests use its writers too."""
