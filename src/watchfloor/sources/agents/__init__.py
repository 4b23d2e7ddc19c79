"""One folder for each agent or framework. All that is particular to its format is there."""
