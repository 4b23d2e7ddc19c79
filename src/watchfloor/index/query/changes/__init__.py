"""A session's net changes. The index says which records hold edits, and `rules/changes` composes what they tell."""
