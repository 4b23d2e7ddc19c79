"""The server behind `watchfloor mcp`, which offers the table of reads to a model as tools.

A call goes through these modules in turn. Only `server` imports the SDK.

- `server` speaks the protocol, and `tools` makes a tool of each read, with `descriptions` and `own_debt`.
- `replies` answers one call. It waits for `first_index`, and gets the rows from `pages`.
- `masking` takes out the secrets, with what `session_secrets` has learnt.
- `lines` writes the answer and cuts it to size, and `quoting` marks it as records.
"""
