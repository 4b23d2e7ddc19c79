"""The shape of a line in a Claude Code transcript.

Only the fields named here are decoded, which is much of why reading is fast. A value of the wrong type makes its
whole line unreadable. So a field that the line can do without is an `object`, and is checked where it is used.
"""

from typing import Any

import msgspec
from msgspec import Raw, Struct


class Part(Struct, gc=False):
    """A piece of content. It has text only if its type is `text`."""

    type: str = ""
    text: str = ""


class Block(Part, gc=False):
    """A piece of a message. Its type decides which of the fields it uses."""

    # In `thinking`.
    thinking: str = ""
    # In `tool_use`.
    id: str = ""
    name: str = ""
    input: object = None
    # In `tool_result`.
    tool_use_id: str = ""
    content: str | list[Part] | dict[str, Any] | None = None
    is_error: bool | None = None


class Usage(Struct, gc=False):
    """What a reply cost. The four counts do not overlap, and `cache_creation` only splits the last of them."""

    input_tokens: object = 0
    output_tokens: object = 0
    cache_read_input_tokens: object = 0
    cache_creation_input_tokens: object = 0
    cache_creation: object = None
    server_tool_use: object = None
    speed: object = None
    iterations: Raw = Raw()
    """The requests that the API made for the reply. Left undecoded, since there is seldom more than its own."""


class Iteration(Usage, gc=False):
    """One of those requests."""

    type: object = None
    model: object = None


class Message(Struct, gc=False):
    """What a `user` or `assistant` line says. A reply has a line for each block, and those lines share its `id`."""

    id: str | None = None
    model: str | None = None
    content: str | list[Block] | None = None
    stop_reason: str | None = None
    usage: Usage | None = None

    def blocks(self) -> list[Block]:
        """The content as blocks, also where it was written as one string."""
        if isinstance(self.content, str):
            return [Block("text", self.content)]
        return self.content or []


class ToolDetails(Struct, gc=False, rename="camel"):
    """What Claude Code noted about a tool's result, beyond the text that the model saw."""

    background_task_id: object = None
    agent_id: object = None
    status: object = None
    interrupted: object = None
    task: object = None
    stdout: Raw = Raw()
    """Left undecoded, since it is large and mostly repeats the result's text."""
    git_operation: object = None
    return_code_interpretation: object = None
    # Of an edit.
    type: object = None
    file_path: object = None
    replace_all: object = None
    structured_patch: Raw = Raw()
    """Left undecoded, since it mostly repeats the call."""


class Progress(Struct, gc=False, rename="camel"):
    """What a `progress` line reports on: a hook, a command or a subagent."""

    hook_event: object = None


class Line(Struct, gc=False, rename="camel"):
    """One line of any type. Many types have no time and no folder."""

    type: str
    uuid: str | None = None
    parent_uuid: str | None = None
    timestamp: object = None
    session_id: str | None = None
    """On a subagent's line, this is its parent's id."""
    request_session_id: str | None = None
    """The session in which a reply was made. In a fork's copy of the reply, that is the original."""
    forked_from: object = None
    """On each line that `/branch` has copied: `{"sessionId": …, "messageUuid": …}`."""
    cwd: str | None = None
    git_branch: str | None = None
    version: str | None = None
    permission_mode: str | None = None
    is_sidechain: bool | None = None
    """The line is a subagent's."""
    is_meta: bool | None = None
    """Claude Code wrote this `user` line for the model, and does not show it."""
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    # In `user` and `assistant`.
    message: Message | None = None
    tool_use_result: ToolDetails | str | list[Any] | float | bool | None = None
    """An object as a rule, but a string after an error."""
    # In `system`.
    subtype: str | None = None
    content: object = None
    error: object = None
    # In `queue-operation`, with `content`.
    operation: object = None
    # In `progress`.
    data: Progress | str | list[Any] | float | bool | None = None
    # Each in the type of its own name.
    attachment: object = None
    ai_title: str | None = None
    custom_title: str | None = None
    # In `pr-link`.
    pr_url: object = None
    # In `call-started`.
    tool_use_id: object = None
    # In `api-request`.
    request_digest: object = None


class _TypeOnly(Struct):
    type: str


decode_line = msgspec.json.Decoder(Line).decode
decode_iterations = msgspec.json.Decoder(list[Iteration]).decode
_decode_type_only = msgspec.json.Decoder(_TypeOnly).decode


def type_of(line: bytes) -> str:
    """The type of a line whose other fields need not fit `Line`. Raises ValueError if it has none."""
    return _decode_type_only(line).type
