"""Reading files, in ways that know no agent."""
