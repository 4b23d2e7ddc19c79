"""Notes: quiet facts for a reviewer. A note is neither debt nor a flag, and leaves the closure alone."""
