"""The digest: what each session did in a period, and how that adds up by project and branch."""
