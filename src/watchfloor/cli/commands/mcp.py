"""The command that lets an agent ask the console's questions."""

from typing import TYPE_CHECKING

import click

from watchfloor.cli.places import with_console
from watchfloor.model.errors import BadInput

if TYPE_CHECKING:
    from watchfloor.console import Console


@click.command()
@with_console
def mcp(console: "Console") -> None:
    """Offer the reads to an agent, as an MCP server on standard input and output.

    The agent starts this command itself. Its model then sees what it asks for of all sessions, with secrets masked.
    """
    try:
        from watchfloor.mcp.server import serve
    except ImportError as error:  # The SDK is missing, or is a version 1 that something else installed.
        raise BadInput(
            f"the MCP server needs the extra `mcp`: in the clone, run pip install '.[mcp]' ({error})"
        ) from None
    serve(console)
