"""The Model Context Protocol on standard input and output."""

from importlib.metadata import version
from typing import Any

import anyio
import anyio.to_thread
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from watchfloor.console import Console
from watchfloor.mcp.descriptions import INSTRUCTIONS
from watchfloor.mcp.first_index import FirstIndex
from watchfloor.mcp.replies import Replies
from watchfloor.mcp.tools import Tool

_READ_ONLY = types.ToolAnnotations(read_only_hint=True, destructive_hint=False, open_world_hint=False)


def serve(console: Console) -> None:
    """Answer one client, until it closes standard input."""
    anyio.run(_serve, console)


async def _serve(console: Console) -> None:
    first_index = FirstIndex(console)
    server = _server(Replies(console, first_index))
    async with stdio_server() as (incoming, outgoing):
        # Only from here on does the SDK send what a plug-in or a worker prints to standard error.
        first_index.start()
        await server.run(incoming, outgoing, server.create_initialization_options())


def _server(replies: Replies) -> Server[Any]:
    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_listed(tool) for tool in replies.tools.values()])

    async def call_tool(_: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
        # A call that is abandoned does not hold up the exit.
        reply = await anyio.to_thread.run_sync(replies.to, call.name, call.arguments or {}, abandon_on_cancel=True)
        # There is no structured content: a client would hand that to the model without the marking.
        return types.CallToolResult(content=[types.TextContent(type="text", text=reply.text)], is_error=reply.is_error)

    return Server(
        "watchfloor",
        version=version("watchfloor"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _listed(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name, description=tool.description, input_schema=tool.input_schema(), annotations=_READ_ONLY
    )
