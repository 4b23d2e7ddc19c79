"""The commands, by what they are about. Each asks the console, and prints the answer."""
