"""Everything that is particular to a format: finding its records and turning them into events."""
