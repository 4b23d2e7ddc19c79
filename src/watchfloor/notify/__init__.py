"""Telling the user of a wait while no tab is open.

`dispatcher` watches the scene, `waits` says which waits are due, and `store` keeps each from being told twice.
`notifiers` send what `messages` has written, each time in a process of its own, which `programs` runs.
"""
