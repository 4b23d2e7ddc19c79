"""Several machines in one view, through a PostgreSQL database that the user names."""
