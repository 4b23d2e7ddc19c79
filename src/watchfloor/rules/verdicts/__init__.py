"""What a session claimed, whether its record backs that, and what it left owing."""
