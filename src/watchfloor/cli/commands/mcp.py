"""The command that lets an agent ask the console's questions."""

from typing import TYPE_CHECKING

import click

from watchfloor.cli.places import with_console
from watchfloor.model.errors import missing_extra

if TYPE_CHECKING:
    from watchfloor.console import Console


@click.command()
@with_console
def mcp(console: "Console") -> None:
    """Let an agent search and read sessions, through MCP.

    The agent starts this command itself. Its model then sees what it asks for of all sessions, with secrets masked.
    """
    try:
        from watchfloor.mcp.server import serve
    except ImportError:  # The SDK is missing, or is a version 1 that something else installed.
        raise missing_extra("the MCP server", "mcp") from None
    serve(console)
