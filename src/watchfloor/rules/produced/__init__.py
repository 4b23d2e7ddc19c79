"""What a session produced: the files that it changed, its commits and its pull requests."""
