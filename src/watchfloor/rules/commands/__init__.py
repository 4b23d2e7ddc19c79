"""What a command line ran, and how each of its checks came out."""
