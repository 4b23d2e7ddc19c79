"""Pure rules: they take events and the time as arguments, and do no I/O."""
